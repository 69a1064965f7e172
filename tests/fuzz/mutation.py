"""Changing one value inside JSON, since random bytes would seldom get past its parser."""

import json
import random

from tests.fuzz.seeds import WORDS

_ODD = (None, True, 0, -1, 2**70, 1e308, float("nan"), "", " ", "\0", "\ud800", "x" * 1100, [], {})


def mutated(data, size, seed, mutate_bytes):
    chance, lines = random.Random(seed), data.split(b"\n")
    place = chance.randrange(len(lines))
    try:
        if chance.random() < 0.25 or not lines[place].startswith(b"{"):
            return mutate_bytes(data, size)
        holder = [json.loads(lines[place])]
        slots = [*_slots(holder[0])] or [(holder, 0)]
        parent, key = chance.choice(slots)
        old, (other, name), roll = parent[key], chance.choice(slots), chance.random()
        if isinstance(old, str) and roll < 0.4:
            text = old.encode(errors="replace")
            parent[key] = mutate_bytes(text, len(text) + 80).decode(errors="surrogateescape")
        elif roll < 0.5 and parent is not holder:
            del parent[key]
        else:
            nested = json.loads("[" * (depth := chance.choice([30, 400, 900])) + "]" * depth)
            moved = json.loads(json.dumps(other[name]))
            others = [[old], {"content": old}, json.dumps(old), moved, moved, nested, "[" * 1100]
            parent[key] = chance.choice([*_ODD, *others, *chance.sample(WORDS, 4)])
        lines[place] = json.dumps(holder[0]).encode()
    except (ValueError, RecursionError):
        return mutate_bytes(data, size)
    return b"\n".join(lines)[:size]


def _slots(value, depth=0):
    if isinstance(value, dict | list) and depth < 12:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key], depth + 1)
