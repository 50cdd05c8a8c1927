"""Entitlements that an exchange must refuse, each made from a genuine one."""

import hmac
import json
from collections.abc import Mapping
from typing import Any

from jwcrypto.common import JWException, base64url_decode, base64url_encode
from jwcrypto.jwk import JWK
from jwcrypto.jws import JWS

from harness import jws


def forgeries(token: str, jwks: Mapping[str, Any]) -> dict[str, list[str]]:
    """Forge a token in every way that we know, by kind. None is expired or for other content."""
    header, claims = jws.header_of(token), jws.claims_of(token)
    if not (header and claims):
        return {}
    head, payload, signature = token.split(".")
    stranger = JWK.generate(kty="OKP", crv="Ed25519")
    embedded = {"jwk": stranger.export_public(as_dict=True)}
    nameless = {name: value for name, value in header.items() if name != "kid"}
    unknown = header | {"kid": "harness-unknown-key"}
    flipped = ("B" if signature.startswith("A") else "A") + signature[1:]

    def by_stranger(protected: dict[str, Any]) -> str:
        signed = JWS(base64url_decode(payload))
        signed.add_signature(stranger, protected=json.dumps(protected | {"alg": jws.ALGORITHM}))
        return signed.serialize(compact=True)

    def keyed_with(secret: bytes) -> str:
        signed = f"{_encoded(header | {'alg': 'HS256'})}.{payload}"
        return f"{signed}.{base64url_encode(hmac.digest(secret, signed.encode(), 'sha256'))}"

    return {
        "altered header": [f"{_encoded(header | {'note': 'altered'})}.{payload}.{signature}"],
        "altered payload": [
            f"{head}.{_encoded(claims | change)}.{signature}"
            for change in ({"exp": 4_102_444_800}, {"sub": "harness-thief"}, {"note": "altered"})
        ],
        "altered signature": [f"{head}.{payload}.{other}" for other in (flipped, "")],
        "alg none": [
            f"{_encoded(protected)}.{payload}."
            for protected in (header | {"alg": "none"}, header | {"alg": "None"}, {"alg": "none"})
        ],
        "HS256 with the public key": list(map(keyed_with, _spellings(jws.key_for(token, jwks)))),
        "foreign key": [by_stranger(header), by_stranger(nameless)],
        "embedded key": [by_stranger(header | embedded), by_stranger(nameless | embedded)],
        "unknown kid": [by_stranger(unknown), f"{_encoded(unknown)}.{payload}.{signature}"],
    }


def _encoded(part: Mapping[str, Any]) -> str:
    return base64url_encode(json.dumps(part))


def _spellings(public: dict[str, Any] | None) -> list[bytes]:
    """The bytes that a confused verifier might take a public key for."""
    if not public:
        return []
    try:
        key = JWK(**public)
        forms = [base64url_decode(public["x"]), public["x"].encode(), key.export_to_pem()]
    except (JWException, KeyError, ValueError):
        return []
    return [*forms, json.dumps(public).encode(), key.export_public().encode()]
