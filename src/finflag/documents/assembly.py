"""Speeches -> a Document's text, turns and sentences."""

from dataclasses import replace

from finflag.documents.cleaning import has_content
from finflag.documents.document import Document, Sentence, Turn
from finflag.documents.roles import assign
from finflag.documents.sentences import sentence_spans
from finflag.documents.speakers import Speaker, is_anonymous
from finflag.documents.transcript import Speech, Transcript
from finflag.errors import InputError

_SAME_SPEECH = 0.8  # The share of words that an edited copy of a turn has in common with it.


def assemble(transcript: Transcript) -> Document:
    """Join the speeches, with a line break between paragraphs and an empty line between turns."""
    speeches = _distinct(transcript.speeches)
    if not speeches:
        raise InputError("empty file: it holds no words")
    texts, turns, sentences = [], [], []
    position = 0
    for speech, (role, section) in zip(speeches, assign(speeches, transcript.participants), strict=True):
        text = "\n".join(speech.paragraphs)
        turn = Turn(_display_name(speech.speaker), role, section, position, position + len(text))
        for paragraph in speech.paragraphs:
            sentences += [Sentence(paragraph[a:b], position + a, turn) for a, b in sentence_spans(paragraph)]
            position += len(paragraph) + 1
        position += 1
        texts.append(text)
        turns.append(turn)
    return Document("\n\n".join(texts), tuple(turns), tuple(sentences))


def _distinct(speeches: list[Speech]) -> list[Speech]:
    """Without empty speeches, and without the second copy where an export holds each turn twice."""
    kept: list[Speech] = []
    for speech in speeches:
        speech = replace(speech, paragraphs=[text for text in speech.paragraphs if has_content(text)])
        if speech.paragraphs and not (kept and _repeats(kept[-1], speech)):
            kept.append(speech)
    return kept


def _repeats(first: Speech, second: Speech) -> bool:
    if first.speaker != second.speaker:
        return False
    these, those = (set(" ".join(speech.paragraphs).lower().split()) for speech in (first, second))
    return len(these & those) >= _SAME_SPEECH * max(len(these), len(those))


def _display_name(speaker: Speaker | None) -> str | None:
    if speaker is None:
        return None
    if is_anonymous(speaker.name) and speaker.title:
        return f"{speaker.name} - {speaker.title}"
    return speaker.name.title() if speaker.name.isupper() and len(speaker.name) > 4 else speaker.name
