from dataclasses import dataclass, field

from decorbench.records import digest, hashed_fields


@dataclass
class Released:
    name: str
    size: int = 1


@dataclass
class WithANewKey(Released):
    extras: list = field(default_factory=list)


def test_a_new_key_moves_no_fingerprint_until_it_is_set():
    before = digest(hashed_fields(Released("a"), always=["size"]))
    assert digest(hashed_fields(WithANewKey("a"), always=["size"])) == before
    assert digest(hashed_fields(WithANewKey("a", extras=["x"]), always=["size"])) != before
    assert hashed_fields(Released("a")) == {"name": "a"}
