"""Seeded changes to valid files, for fuzzing their readers."""

import copy
from functools import reduce


def nested(levels):
    return reduce(lambda inner, _: [inner], range(levels), "core")


ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2**64, 10**400, 0.5, -0.0, 1e308, float("inf"), float("nan")),
    *("", " ", "\0", "a\0b.yaml", "\ud800", "é‮", "\n", "::", "/", "..", "{", "${", "{x}", "'"),
    *("/(/", "/a{9999999}/", "/(?P<1>)/", "http://[", "9" * 5000, "x" * 5000, "²", "1e999", "*"),
    *([], {}, [[]], [{}], [None], [1, "a"], {"": ""}, {"type": []}, {"\ud800": 1}, {"file": "\0"}),
    *({"$regex": "(?L)(?u)"}, {"$approx": 10**400}, {"$one_of": [[]]}, {"$type": {}}),
    *(nested(60), nested(190), nested(300)),
]
ODD_BYTES = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\n", b"\r", b"\t", b'"', b"\\", b"\\U99999999", b"#"),
    *(b"&a ", b"*a ", b"!!python/name:x ", b"? ", b"<<: ", b"\n---\n", b"%YAML 9.9\n", b"[" * 2000),
]


def _places(value):
    """Each list or mapping in `value`, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def keys_of(value):
    return {key for _, key in _places(value) if isinstance(key, str)}


def mutated(value, keys, chance):
    """A copy in which a value or two is replaced, moved, dropped or joined by one of `keys`."""
    value = copy.deepcopy(value)
    places = list(_places(value))
    own = [holder[key] for holder, key in places]
    changes = [
        (holder, key, copy.deepcopy(chance.choice(chance.choice([ODD_VALUES, ODD_VALUES, own]))))
        for holder, key in chance.sample(places, chance.randint(1, 2))
    ]
    for holder, key, new in changes:
        how = chance.choice(["replace", "replace", "add", "drop"])
        if how == "replace":
            holder[key] = new
        elif isinstance(holder, list):
            holder.append(new)
        elif how == "add":
            holder[chance.choice(keys)] = new
        else:
            del holder[key]
    return value


def damaged(text, chance):
    """The text's bytes, with a stretch cut out or replaced."""
    data = text.encode(chance.choice(["utf-8", "utf-8", "utf-16"]))
    start = chance.randrange(len(data))
    end = start + chance.choice([0, 1, 20, len(data)])
    return data[:start] + chance.choice([b"", *ODD_BYTES]) + data[end:]
