"""Runs aiosmtpd on a free port until standard input closes.

Usage: mail_server.py none|starttls|implicit USERNAME PASSWORD MECHANISM

It writes lines of JSON: first how to reach it, then each mail as `email` and dkimpy read it.
"""

import asyncio
import base64
import email
import email.policy
import hashlib
import json
import logging
import ssl
import sys
import warnings
from email.message import EmailMessage

import dkim  # type: ignore[import-untyped]
import icalendar
import trustme
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

DKIM_NAME = b"belfry._domainkey.example.com."


def report(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def part(mail: EmailMessage, subtype: str) -> str:
    body = mail.get_body((subtype,))
    return body.get_content().replace("\r\n", "\n") if body else ""


def attachments(mail: EmailMessage) -> list[tuple[str | None, str, str]]:
    files = mail.iter_attachments() if mail.get_content_subtype() == "mixed" else []
    return [
        (
            file.get_filename(),
            file.get_content_type(),
            hashlib.sha256(file.get_content()).hexdigest(),
        )
        for file in files
    ]


def invitation(mail: EmailMessage) -> dict[str, str]:
    for piece in mail.walk():
        if piece.get_content_type() == "text/calendar":
            calendar = icalendar.Calendar.from_ical(piece.get_content())
            (event,) = calendar.walk("VEVENT")
            fields = {name: str(event.decoded(name)) for name in event}
            return fields | {"METHOD": str(calendar["METHOD"])}
    return {}


class Reader:
    def __init__(self, dkim_key: rsa.RSAPublicKey) -> None:
        der = dkim_key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        self.dkim_record = b"v=DKIM1; k=rsa; p=" + base64.b64encode(der)

    def look_up(self, name: bytes, timeout: int = 0) -> bytes | None:
        return self.dkim_record if name == DKIM_NAME else None

    def signed_headers(self, raw: bytes) -> list[str]:
        verifier = dkim.DKIM(raw)
        if not verifier.verify(dnsfunc=self.look_up):
            return []
        return [name.decode().lower() for name, _ in verifier.signed_headers]

    async def handle_DATA(
        self, server: SMTP, session: Session, envelope: Envelope
    ) -> str:
        raw = envelope.original_content or b""
        mail = email.message_from_string(raw.decode(), policy=email.policy.default)
        sender, recipient = mail["From"].addresses[0], mail["To"].addresses[0]
        assert server.transport
        report(
            envelope_from=envelope.mail_from,
            envelope_to=envelope.rcpt_tos,
            subject=str(mail["Subject"]),
            sender_name=sender.display_name,
            sender_address=sender.addr_spec,
            recipient_name=recipient.display_name,
            text=part(mail, "plain"),
            html=part(mail, "html"),
            attachments=attachments(mail),
            invitation=invitation(mail),
            headers=[(name, str(value)) for name, value in mail.items()],
            defects=[repr(found) for piece in mail.walk() for found in piece.defects],
            tls=server.transport.get_extra_info("ssl_object") is not None,
            login=session.auth_data,
            dkim_signed_headers=self.signed_headers(raw),
        )
        return "250 2.0.0 Accepted"


async def serve(tls: str, username: str, password: str, mechanism: str) -> None:
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    dkim_key = rsa.generate_private_key(public_exponent=65537, key_size=2048)

    def authenticate(
        server: SMTP, session: Session, envelope: Envelope, used: str, given: object
    ) -> AuthResult:
        right = given == LoginPassword(username.encode(), password.encode())
        return AuthResult(success=right, handled=False, auth_data=username)

    def converse() -> SMTP:
        return SMTP(
            Reader(dkim_key.public_key()),
            hostname="mail.example.com",
            enable_SMTPUTF8=True,
            tls_context=context if tls == "starttls" else None,
            require_starttls=tls == "starttls",
            authenticator=authenticate,
            auth_required=tls != "none",
            # aiosmtpd does not count implicit TLS as TLS.
            auth_require_tls=tls != "implicit",
            auth_exclude_mechanism={"PLAIN", "LOGIN"} - {mechanism},
        )

    def dkim_pem(form: PrivateFormat) -> str:
        return dkim_key.private_bytes(Encoding.PEM, form, NoEncryption()).decode()

    server = await asyncio.get_running_loop().create_server(
        converse, "127.0.0.1", 0, ssl=context if tls == "implicit" else None
    )
    report(
        port=server.sockets[0].getsockname()[1],
        ca_certificate=authority.cert_pem.bytes().decode(),
        dkim_pkcs1=dkim_pem(PrivateFormat.TraditionalOpenSSL),
        dkim_pkcs8=dkim_pem(PrivateFormat.PKCS8),
    )
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    # Tests break handshakes on purpose, and aiosmtpd would print each one.
    logging.disable()
    warnings.filterwarnings("ignore", "Requiring AUTH while not requiring TLS")
    asyncio.run(serve(*sys.argv[1:]))
