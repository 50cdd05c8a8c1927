"""Verifying an entitlement offline, against the keys that the exchange publishes."""

import json
from collections.abc import Mapping
from typing import Any

from jwcrypto.common import JWException, base64url_decode
from jwcrypto.jwk import JWK
from jwcrypto.jws import JWS

ALGORITHM = "EdDSA"


class InvalidEntitlement(ValueError):
    pass


def verify(token: str, jwks: Mapping[str, Any]) -> dict[str, Any]:
    """Return the claims of a compact JWS that a published key signed. Expiry is not judged."""
    header = header_of(token)
    if header.get("alg") != ALGORITHM:
        raise InvalidEntitlement(f"alg is {header.get('alg')!r}, not {ALGORITHM}")
    if not (key := key_for(token, jwks)):
        raise InvalidEntitlement("its kid names no key in the JWKS")
    try:
        JWS().deserialize(token, JWK(**key), alg=ALGORITHM)
    except (JWException, ValueError):
        raise InvalidEntitlement("its signature does not match the published key") from None
    return claims_of(token)


def key_for(token: str, jwks: Mapping[str, Any]) -> dict[str, Any] | None:
    kid = header_of(token).get("kid")
    return next((key for key in jwks.get("keys", ()) if kid and key.get("kid") == kid), None)


def header_of(token: str) -> dict[str, Any]:
    """Read the header without verifying anything; empty if the token is no compact JWS."""
    return _part(token, 0)


def claims_of(token: str) -> dict[str, Any]:
    """Read the claims without verifying anything; empty if the token is no compact JWS."""
    return _part(token, 1)


def _part(token: str, index: int) -> dict[str, Any]:
    parts = token.split(".")
    try:
        part = json.loads(base64url_decode(parts[index])) if len(parts) == 3 else None
    except ValueError:
        return {}
    return part if isinstance(part, dict) else {}
