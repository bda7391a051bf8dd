import json

import numpy as np
import pytest
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from finflag.documents.words import join_words
from finflag.encoder.encoder import Encoder
from finflag.errors import ModelError

SENTENCES = [["Revenue", "grew", "3.5", "%", "."], ["Costs", "fell"], ["Thanks"]]
SIZE = {"hidden_size": 32, "num_hidden_layers": 5, "num_attention_heads": 2, "intermediate_size": 64}
PIECES = "[PAD] [UNK] [CLS] [SEP] [MASK] rev ##en ##ue grew 3 5 . % ? cost ##s fell thanks [ ] sep"


@pytest.fixture(scope="module")
def finbert(tmp_path_factory):
    """Laid out as FinBERT is published: no model type, a bare vocabulary, pickled weights."""
    folder = tmp_path_factory.mktemp("finbert")
    (folder / "vocab.txt").write_text(PIECES.replace(" ", "\n"))
    config = SIZE | {
        "vocab_size": len(PIECES.split()),
        "max_position_embeddings": 24,
        "initializer_range": 0.1,
    }
    (folder / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    model = transformers.BertForMaskedLM(transformers.BertConfig(**config))
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    return folder, transformers.BertTokenizer.from_pretrained(folder), model.bert.eval()


def byte_level(folder, tokenizer_class, model):
    pieces = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|endoftext|>"]
    pieces.train_from_iterator(
        ["Revenue grew. Costs fell."] * 3, 280, special_tokens=special, show_progress=False
    )
    pieces.save_model(str(folder))
    model.save_pretrained(folder)
    tokenizer = tokenizer_class.from_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder, tokenizer, model.eval()


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    model = transformers.RobertaModel(
        transformers.RobertaConfig(vocab_size=300, max_position_embeddings=34, **SIZE)
    )
    return byte_level(tmp_path_factory.mktemp("roberta"), transformers.RobertaTokenizer, model)


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    config = transformers.GPT2Config(vocab_size=300, n_embd=32, n_layer=5, n_head=2, n_positions=64)
    return byte_level(
        tmp_path_factory.mktemp("decoder"), transformers.GPT2Tokenizer, transformers.GPT2Model(config)
    )


@torch.no_grad()
def plain_vectors(tokenizer, model, words):
    text, spans = join_words(words)
    pieces = tokenizer(text, return_tensors="pt")
    states = sum(model(**pieces, output_hidden_states=True).hidden_states[-4:])[0]
    numbers = [sorted({pieces.char_to_token(index) for index in range(*span)} - {None}) for span in spans]
    return np.stack([states[each].mean(0) for each in numbers])


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.mark.parametrize("kind", ["finbert", "roberta"])
def test_vectors_match_one_sentence_at_a_time(kind, request):
    folder, tokenizer, model = request.getfixturevalue(kind)
    encodings = Encoder(str(folder), precision="float").encode(SENTENCES)
    for words, encoding in zip(SENTENCES, encodings, strict=True):
        np.testing.assert_allclose(encoding.vectors, plain_vectors(tokenizer, model, words), atol=1e-4)


def test_eight_bits_stay_close_to_floats(finbert, preparer):
    for name in (str(finbert[0]), preparer.encoder.name):
        small, exact = Encoder(name), Encoder(name, precision="float")
        assert small.precision == "int8"
        for ours, theirs in zip(small.encode(SENTENCES), exact.encode(SENTENCES), strict=True):
            assert cosines(ours.vectors, theirs.vectors).min() > 0.98


def test_a_sentence_does_not_depend_on_its_neighbours(preparer):
    alone, together = preparer.encoder.encode(SENTENCES[:1]), preparer.encoder.encode(SENTENCES)
    np.testing.assert_array_equal(alone[0].vectors, together[0].vectors)


def test_a_decoder_gives_each_word_its_right_hand_context(decoder):
    grew, fell = Encoder(str(decoder[0])).encode([["Revenue", "grew"], ["Revenue", "fell"]])
    assert np.abs(grew.vectors[0] - fell.vectors[0]).max() > 1e-3


@pytest.mark.parametrize("kind", ["finbert", "roberta", "decoder"])
def test_no_sentence_is_cut(kind, request):
    encoder = Encoder(str(request.getfixturevalue(kind)[0]))
    grew, fell = encoder.encode([["Revenue"] * 200 + [last] for last in ("grew", "fell")])
    assert grew.vectors.shape == (201, 32)
    assert np.abs(grew.vectors[-1] - fell.vectors[-1]).max() > 0.01


def test_words_without_pieces_shift_nothing(finbert):
    plain, odd, empty = Encoder(str(finbert[0])).encode(
        [["Costs", "fell"], ["Costs", "\u200b", "fell"], ["\u200b"]]
    )
    np.testing.assert_array_equal(odd.vectors[[0, 2]], plain.vectors)
    assert np.isfinite(odd.vectors).all()
    assert np.isfinite(empty.vectors).all()


def test_a_missing_encoder_says_what_to_do(tmp_path):
    with pytest.raises(ModelError, match=r"lacks its config\.json"):
        Encoder(str(tmp_path))
    with pytest.raises(ModelError, match="give its folder as --encoder"):
        Encoder(str(tmp_path / "gone"))
