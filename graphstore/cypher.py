"""Reading Cypher text: its parameters, whether it is one plain query, and confining it to one project."""

import re
from dataclasses import dataclass
from itertools import pairwise

from tubegraph.core.errors import UsageError

OWNER = "tubegraph"
"""The property that holds the project's id on each of its nodes in Neo4j, and the parameter that gives it."""

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n\r]*|/\*.*?\*/)
    |'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"
    |\$?(?:(?:`[^`]*`)+|\w+)|.""",
    re.DOTALL | re.VERBOSE,
)
_OPENINGS = {"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL", "CREATE", "MERGE"}
_CLAUSES = _OPENINGS | {"WHERE", "SET", "DELETE", "REMOVE", "FOREACH", "UNION", "USING"}
_AGGREGATES = {"COUNT", "COLLECT", "SUM", "AVG", "MIN", "MAX"}


@dataclass(frozen=True)
class _Token:
    word: str
    start: int
    end: int


def _tokens(cypher: str) -> list[_Token]:
    return [_Token(found[0].upper(), *found.span()) for found in _TOKEN.finditer(cypher) if not found["skip"]]


def parameter_names(cypher: str) -> set[str]:
    words = (cypher[token.start : token.end] for token in _tokens(cypher))
    return {word[1:].strip("`") for word in words if word.startswith("$") and word != "$"}


def one_query(cypher: str) -> str:
    """The statement without what surrounds it. Refuses several, and commands that reach beyond the graph."""
    tokens = _tokens(cypher)
    while tokens and tokens[-1].word == ";":
        tokens.pop()
    opening = next((token.word for token in tokens if token.word not in ("EXPLAIN", "PROFILE")), "")
    if opening not in _OPENINGS:
        raise UsageError("A Cypher query starts with MATCH, WITH, UNWIND, CALL or RETURN")
    if any(token.word == ";" for token in tokens):
        raise UsageError("Give one Cypher statement at a time")
    return cypher[tokens[0].start : tokens[-1].end]


def unconnected_patterns(cypher: str) -> int:
    """The most patterns and unwound lists that share no variable, and whose rows therefore multiply."""
    words = [token.word for token in _tokens(cypher)]
    parts: list[set[str]] = []
    most, depth, clause, path = 0, 0, "", set[str]()
    for at, word in enumerate([*words, "RETURN"]):
        before, after = "".join(words[at - 1 : at]), "".join(words[at + 1 : at + 2])
        opens = not depth and word in _CLAUSES and before not in (".", ":")
        if path and (opens or (word == "," and not depth)):
            joined = path.union(*(part for part in parts if part & path))
            parts, path = [part for part in parts if not part & path] + [joined], set()
            most = max(most, len(parts))
        clause = word if opens else clause
        if not depth and ((word == "(" and clause == "MATCH") or (word == "AS" and clause == "UNWIND")):
            path.add(after if after[:1].isalpha() or after[:1] in ("_", "`") else str(at))
        elif (opens and word == "UNION") or (clause == "WITH" and word in _AGGREGATES and after == "("):
            parts = []
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
    return most


def with_types_quoted(cypher: str) -> str:
    """The statement with the edge types IN and FROM between backticks, which Ladybug's parser needs."""
    for before, token in reversed(list(pairwise(_tokens(cypher)))):
        if token.word in ("IN", "FROM") and before.word in (":", "|"):
            cypher = f"{cypher[: token.start]}`{token.word}`{cypher[token.end :]}"
    return cypher


def confined(cypher: str) -> str:
    """The statement with `{tubegraph: $tubegraph}` in each node pattern.

    Neo4j Community has one database, so this is what keeps projects, and a user's other data, apart.
    """
    tokens = _tokens(cypher)
    words = [token.word for token in tokens] + [""] * 4
    clauses = [""]  # The clause in force at each depth of brackets.
    insertions = []
    for at, word in enumerate(words[: len(tokens)]):
        before = words[at - 1]
        if word == "(" and (end := _node_pattern(words, at, clauses[-1])):
            owned = f"{OWNER}: ${OWNER}"
            if words[end] == "{":
                insertions.append((tokens[end].end, owned if words[end + 1] == "}" else f"{owned}, "))
            else:
                insertions.append((tokens[end - 1].end, f" {{{owned}}}"))
        if word == "(":
            clauses.append(clauses[-1])
        elif word in ("[", "{"):
            clauses.append("MATCH" if word == "{" and before in ("COUNT", "EXISTS") else "")
        elif word in (")", "]", "}") and len(clauses) > 1:
            clauses.pop()
        elif word in _CLAUSES and before not in (".", ":") and words[at + 1] not in (":", ")", ".", "="):
            clauses[-1] = word
    for position, text in sorted(insertions, reverse=True):
        cypher = cypher[:position] + text + cypher[position:]
    return cypher


def _node_pattern(words: list[str], at: int, clause: str) -> int | None:
    """If the bracket at `at` opens a node that needs confining, the token at which its properties belong."""
    end = at + 1 + (words[at + 1][:1].isalpha() or words[at + 1][:1] in ("_", "`"))
    labelled = words[end] in (":", "IS")
    while labelled and words[end] not in ("{", ")", "WHERE", ""):
        end = _past_brackets(words, end) if words[end] == "(" else end + 1
    if words[end] not in ("{", ")", "WHERE") or words[at - 1] in (":", "|", "&", "!", "$"):
        return None
    if clause == "MATCH":
        return end
    if clause in ("CREATE", "MERGE"):
        # A bare variable is bound already, and may not be given properties.
        return end if labelled or words[end] == "{" else None
    # In an expression, only a relationship tells a pattern from arithmetic. One confined node confines its path.
    following = "".join(words[_past_brackets(words, at) :][:3])
    return end if following.startswith(("-[", "--(", "-->", "<-[", "<--")) else None


def _past_brackets(words: list[str], at: int) -> int:
    depth = 0
    for end in range(at, len(words) - 4):
        depth += (words[end] == "(") - (words[end] == ")")
        if depth == 0:
            return end + 1
    return len(words) - 4
