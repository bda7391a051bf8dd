"""The parser's labels. A label is a fixed concept, or a rule that makes a node from the word it stands on.

=============  ======================================================
``<frame>``    the word's usual PropBank frame: growth, ``grow-01``
``<frame>-02`` the same stem in another sense
``<frame>-up`` the word with a particle: give, ``give-up-07``
``<concept>``  the word's usual plain concept: annually, ``year``
``<lemma>``    its lemma
``<word>``     the word in lower case
``=<number>``  its value, as a constant (all constants start with =)
``=<name>``    the name it usually stands for: European, ``"Europe"``
``=<string>``  the word in quotes
=============  ======================================================
"""

import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import simplemma

from finflag.amr.graph import Node, SentenceGraph
from finflag.amr.notation import quote, symbol
from finflag.amr.numbers import value_of
from finflag.errors import InputError

_SENSE = re.compile(r"-\d\d$")
_PARTICLES = "up", "down", "out", "in", "on", "off", "over", "back", "through", "away", "forward", "around"
FREQUENT_CONCEPTS = 80
WORDS_OF_AN_ABSTRACT_CONCEPT = 12
USES_OF_A_FIXED_LABEL = 6


@lru_cache(maxsize=1 << 16)
def lemma(word: str) -> str:
    return simplemma.lemmatize(word, lang="en").lower()


def stem(label: str) -> str:
    """A concept or constant without its sense, quotes or capitals."""
    return _SENSE.sub("", label).strip('"').lower()


def _resembles(word: str, label: str) -> bool:
    return label.strip('"').lower()[:3] in (word[:3], lemma(word)[:3])


def _fixed(node: Node) -> str:
    return "=" * node.constant + node.label


@dataclass(frozen=True, kw_only=True)
class Lexicon:
    frames: dict[str, str]  # lower-case word -> frame
    concepts: dict[str, str]  # lower-case word -> plain concept
    names: dict[str, str]  # lower-case word -> quoted name
    senses: dict[str, list[str]]  # stem -> the senses that exist, the commonest first
    preferred: list[str]  # labels used even where a rule gives the same node
    spare: list[str]  # labels used where no rule does

    def frame(self, word: str) -> str | None:
        forms = word, lemma(word), word.removesuffix("ly"), re.sub("(?:ing|ed)$", "", word)
        return next((self.frames[form] for form in forms if form in self.frames), None)

    def realise(self, label: str, word: str) -> str | None:
        """The concept or constant that ``label`` makes of ``word``, if it can make one."""
        lower = word.lower().replace("’", "'")
        if label.startswith("<frame>"):
            frame = self.frame(lower) or f"{symbol(lemma(lower))}-01"
            root, ending = frame[:-3], label[len("<frame>-") :]
            if ending.isalpha() and (phrase := f"{lemma(lower)}-{ending}") in self.senses:
                return f"{phrase}-{self.senses[phrase][0]}"
            return f"{root}-{ending}" if ending in self.senses.get(root, ()) else frame
        match label:
            case "<concept>":
                return self.concepts.get(lower) or symbol(lemma(lower))
            case "<lemma>":
                return symbol(lemma(lower))
            case "<word>":
                return symbol(lower)
            case "=<number>":
                return value_of(lower)
            case "=<name>":
                return self.names.get(lower) or quote(word)
            case "=<string>":
                return quote(word)
        return label.removeprefix("=")

    def label(self, node: Node, word: str) -> str | None:
        """The label that makes ``node`` of ``word``, or else the nearest one."""
        if _fixed(node) in self.preferred:
            return _fixed(node)
        if node.constant:
            rules = ["=<name>", "=<string>"] if node.label.startswith('"') else ["=<number>"]
        elif _SENSE.search(node.label):
            rules = ["<frame>", f"<frame>{node.label[-3:]}"]
            rules += [f"<frame>-{each}" for each in _PARTICLES if node.label[:-3].endswith(f"-{each}")]
        else:
            rules = ["<concept>", "<lemma>", "<word>"]
        exact = next((rule for rule in rules if self.realise(rule, word) == node.label), None)
        if exact:
            return exact
        if rules[0] == "=<number>" and value_of(word.lower()):  # Parsers often get large numbers wrong.
            return rules[0]
        if _fixed(node) in self.spare:
            return _fixed(node)
        return rules[0] if not node.constant or _resembles(word.lower(), node.label) else None


def _propbank(folder: Path) -> Iterator[tuple[str, str]]:
    """Pairs of word and frame, a word's likeliest frame first."""
    try:
        with gzip.open(folder / "propbank-rolesets.jsonl.gz", "rt", encoding="utf-8") as file:
            rolesets = [json.loads(line) for line in file]
        derivations = (folder / "morph-verbalization-v1.01.txt").read_text(encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: not a lexicon folder: {error}") from error
    pairs = [
        (alias.lower(), roleset["id"])
        for roleset in rolesets
        if roleset["in_amr"] and _SENSE.search(roleset["id"])
        for alias, _ in roleset["aliases"]
    ]
    pairs.sort(key=lambda pair: ("-" in pair[1][:-3], pair[1][-2:], pair[1]))
    yield from pairs
    first = dict(reversed(pairs))
    for line in derivations.splitlines():
        verb, *nouns = re.findall(r'::DERIV-\S+ "([^"]+)"', line) or [""]
        yield from ((noun, first[verb]) for noun in nouns if verb in first)


def learn_lexicon(graphs: Iterable[SentenceGraph], folder: Path | None) -> Lexicon:
    """Count which words stand for which nodes. ``folder`` adds PropBank's frames for unseen words."""
    pairs = Counter(
        (graph.words[node.anchor].lower(), _fixed(node))
        for graph in graphs
        for node in graph.nodes
        if node.anchor is not None
    )
    uses: Counter[str] = Counter()
    strangers: Counter[str] = Counter()
    unexplained: Counter[str] = Counter()
    for (word, label), count in pairs.items():
        uses[label] += count
        if not _resembles(word, label.removeprefix("=")):
            strangers[label] += 1
            unexplained[label] += count
    abstract = {label for label, count in strangers.items() if count >= WORDS_OF_AN_ABSTRACT_CONCEPT}
    abstract |= {label for label, _ in uses.most_common(FREQUENT_CONCEPTS)}
    preferred = {label for label in abstract if not re.match(r'=["\d]', label)}

    frames: dict[str, str] = {}
    concepts: dict[str, str] = {}
    names: dict[str, str] = {}
    senses: dict[str, dict[str, None]] = defaultdict(dict)
    for (word, label), count in pairs.most_common():
        value = label.removeprefix("=")
        table = names if label.startswith('="') else frames if _SENSE.search(label) else concepts
        trusted = _resembles(word, value) or (count > 1 and label not in preferred)
        if trusted and (table is names or value == label):
            table.setdefault(word, value)
        if table is frames:
            senses[label[:-3]].setdefault(label[-2:])
    learnt = dict(frames)
    for word, frame in _propbank(folder) if folder else ():
        senses[frame[:-3]].setdefault(frame[-2:])
        if word.isalpha():
            frames.setdefault(word, learnt.get(lemma(word), frame))
    return Lexicon(
        frames=frames,
        concepts={word: concept for word, concept in concepts.items() if concept != lemma(word)},
        names={word: name for word, name in names.items() if name.lower() != quote(word)},
        senses={root: list(numbers) for root, numbers in senses.items()},
        preferred=sorted(preferred),
        spare=sorted(label for label, count in unexplained.items() if count >= USES_OF_A_FIXED_LABEL),
    )
