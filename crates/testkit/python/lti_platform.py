"""Takes one step of an LTI 1.3 launch as the platform, with the library lti1p3platform.

It reads a JSON object from standard input, and writes the step's result as JSON.
"""

import json
import sys
from types import SimpleNamespace
from typing import Any

from lti1p3platform import (  # type: ignore[import-untyped]
    ltiplatform,
    message_launch,
    oidc_login,
    registration,
)

LEARNER = "http://purl.imsglobal.org/vocab/lis/v2/membership#Learner"


class Platform(ltiplatform.LTI1P3PlatformConfAbstract):  # type: ignore[misc]
    def init_platform_config(self, **settings: str) -> None:
        self._registration = registration.Registration()
        for name, value in settings.items():
            getattr(self._registration, f"set_{name}")(value)

    def get_registration_by_params(self, **_: Any) -> Any:
        return self._registration


class Login(oidc_login.OIDCLoginAbstract):  # type: ignore[misc]
    def set_lti_message_hint(self, **hint: str) -> None:
        self._lti_message_hint = json.dumps(hint)

    def get_redirect(self, url: str) -> str:
        return url


class Launch(message_launch.MessageLaunchAbstract):  # type: ignore[misc]
    def render_launch_form(self, launch_data: dict[str, str], **_: Any) -> Any:
        return launch_data


def take(
    step: str, settings: dict[str, str], query: dict[str, str], claims: Any
) -> Any:
    platform = Platform(**settings)
    if step == "keys":
        return platform.get_jwks()
    if step == "login":
        login = Login(None, platform)
        login.set_lti_message_hint(activity="1")
        return login.initiate_login(query["user"])
    launch = Launch(SimpleNamespace(get_data=query), platform)
    launch.set_user_data(query["login_hint"], [LEARNER])
    launch.set_resource_link_claim("1")
    launch.set_extra_claims(claims)
    return launch.lti_launch()


if __name__ == "__main__":
    json.dump(take(**json.load(sys.stdin)), sys.stdout)
