"""Entitlements: signed with a key that lives as long as the process."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any

from jwcrypto.common import JWException
from jwcrypto.jwk import JWK
from jwcrypto.jws import JWS

from harness.exchange.problems import unauthorized

ALGORITHM = "EdDSA"

# The last character of a signature has spare bits, which must be zero: one spelling a token.
_COMPACT = re.compile(r"[\w-]{1,512}\.[\w-]+\.[\w-]{85}[AQgw]", re.ASCII)


@dataclass(frozen=True)
class Grant:
    """The claims of an entitlement."""

    sub: str
    jti: str
    iat: int
    exp: int
    content_id: str
    uses: list[str]
    price: int
    iss: str = "urn:exchange:reference"
    aud: str = "urn:exchange:content"


class Signer:
    def __init__(self) -> None:
        self._key = JWK.generate(kty="OKP", crv="Ed25519")
        self._kid = self._key.thumbprint()

    def jwks(self) -> dict[str, Any]:
        public = self._key.export_public(as_dict=True)
        return {"keys": [{**public, "kid": self._kid, "alg": ALGORITHM, "use": "sig"}]}

    def sign(self, grant: Grant) -> str:
        header = {"alg": ALGORITHM, "kid": self._kid, "typ": "entitlement+jwt"}
        signed = JWS(json.dumps(asdict(grant)).encode())
        signed.add_signature(self._key, protected=json.dumps(header))
        return signed.serialize(compact=True)

    def verify(self, token: str) -> Grant:
        """Return what the token grants. Its header has no say in the key or the algorithm."""
        refusal = unauthorized(
            "License", "invalid_entitlement", "This exchange did not sign that entitlement."
        )
        if not _COMPACT.fullmatch(token):
            raise refusal
        signed = JWS()
        try:
            signed.deserialize(token, self._key, alg=ALGORITHM)
        except JWException:
            raise refusal from None
        return Grant(**json.loads(signed.payload))
