"""Speeches -> a Document's text, turns and sentences."""

from dataclasses import replace

from finflag.documents.cleaning import has_content
from finflag.documents.document import Document, Sentence, Turn
from finflag.documents.header import Identity
from finflag.documents.roles import assign
from finflag.documents.sentences import sentence_spans
from finflag.documents.speakers import Speaker, is_anonymous
from finflag.documents.transcript import Speech, Transcript
from finflag.errors import InputError

_SAME_SPEECH = 0.8  # The share of words that an edited copy of a turn has in common with it.


def assemble(transcript: Transcript, identity: Identity) -> Document:
    """Join the speeches, with a line break between paragraphs and an empty line between turns."""
    speeches = _distinct(transcript.speeches)
    if not speeches:
        raise InputError("empty file: it holds no words")
    texts, turns, sentences = [], [], []
    names = _display_names(speeches)
    position = 0
    for speech, (role, section) in zip(speeches, assign(speeches, transcript.participants), strict=True):
        text = "\n".join(speech.paragraphs)
        turn = Turn(names.get(speech.speaker), role, section, position, position + len(text))
        for paragraph in speech.paragraphs:
            sentences += [Sentence(paragraph[a:b], position + a, turn) for a, b in sentence_spans(paragraph)]
            position += len(paragraph) + 1
        position += 1
        texts.append(text)
        turns.append(turn)
    details = identity.ticker, identity.date, identity.time
    return Document("\n\n".join(texts), tuple(turns), tuple(sentences), *details)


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


def _display_names(speeches: list[Speech]) -> dict[Speaker | None, str]:
    """One spelling for each person: the fullest that the file has, and not in capitals."""
    speakers = dict.fromkeys(speech.speaker for speech in speeches if speech.speaker)
    fullest = {speaker.key: speaker.name for speaker in sorted(speakers, key=lambda each: len(each.name))}
    names: dict[Speaker | None, str] = {}
    for speaker in speakers:
        name = fullest[speaker.key]
        if is_anonymous(speaker.name):
            names[speaker] = f"{speaker.name} - {speaker.title}" if speaker.title else speaker.name
        else:
            names[speaker] = name.title() if name.isupper() and len(name) > 4 else name
    return names
