"""Plays the other side of Web Push and of Amazon SNS, with libraries that are not ours.

Usage: peers.py rsa|decrypt|sns JSON

It prints one JSON value.
"""

import base64
import json
import sys
from typing import Any

import http_ece  # type: ignore[import-untyped]
import jwt
import trustme
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey


def decoded(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def rsa(_: Any) -> object:
    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    key, certificate = authority.private_key_pem, authority.cert_pem
    return {"key": key.bytes().decode(), "certificate": certificate.bytes().decode()}


def decrypt(push: Any) -> object:
    """Returns the payload, and the claims of the sender's verified token."""
    fields = push["authorization"].removeprefix("vapid ").split(", ")
    token, key = (field[2:] for field in fields)
    sender = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), decoded(key))
    checks: Any = {"verify_aud": False, "verify_exp": False}
    claims = jwt.decode(token, sender, ["ES256"], options=checks)
    own = ec.derive_private_key(int.from_bytes(decoded(push["key"])), ec.SECP256R1())
    body, auth = bytes.fromhex(push["body"]), decoded(push["auth"])
    payload = http_ece.decrypt(body, private_key=own, auth_secret=auth)
    return {"payload": json.loads(payload), "claims": claims, "sender": key}


def sns(given: Any) -> object:
    """Returns the messages, each with its signature."""
    key = serialization.load_pem_private_key(given["key"].encode(), None)
    assert isinstance(key, RSAPrivateKey)
    for message in given["messages"]:
        names = sorted(name for name in message if not name.startswith("Sign"))
        signed = "".join(f"{name}\n{message[name]}\n" for name in names).encode()
        digest = {"1": hashes.SHA1(), "2": hashes.SHA256()}[message["SignatureVersion"]]
        signature = key.sign(signed, padding.PKCS1v15(), digest)
        message["Signature"] = base64.b64encode(signature).decode()
    return given["messages"]


if __name__ == "__main__":
    command = {"rsa": rsa, "decrypt": decrypt, "sns": sns}[sys.argv[1]]
    print(json.dumps(command(json.loads(sys.argv[2]))))
