"""Profiles, their keys, their models, and open connections to them."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from desktop_chat.config.paths import ConfigError, resource
from desktop_chat.config.profiles import (
    ANTHROPIC_ADDRESS,
    AWS_ENVIRONMENT,
    ENVIRONMENT,
    SAMPLE,
    Profile,
    environment_key,
    environment_profile,
)
from desktop_chat.config.secrets import Secrets, clean_key
from desktop_chat.config.settings import Network, Settings, SettingsFile, check_profile
from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.notices import Remedy, RequestError
from desktop_chat.conversation.options import Model, Options, model_from_id
from desktop_chat.loop.requesting import Backend
from desktop_chat.network.route import Route, RouteError
from desktop_chat.providers.protocol import Provider
from desktop_chat.providers.replay import SCRIPTED_MODEL, ReplayProvider
from desktop_chat.store.store import Store
from desktop_chat.workspace import preload
lazy from desktop_chat.providers.prices import cost_of


class Accounts:
    def __init__(self, folder: Path, store: Store) -> None:
        self.file = SettingsFile(folder / "settings.toml")
        self.settings = Settings()
        self.settings_error: ConfigError | None = None
        """Why the file could not be read. Conversations still open while it is broken."""
        self.secrets = Secrets(folder / "keys.json")
        self._from_environment = environment_profile()
        self._store = store
        self._providers: dict[tuple[Profile, str, Route], Provider] = {}
        self._keys: dict[str, str] = {}
        self._models: dict[str, list[Model]] = {}
        self._connecting = asyncio.Lock()
        self.reload()

    def reload(self) -> None:
        try:
            self.settings, self.settings_error = self.file.load(), None
        except ConfigError as error:
            self.settings_error = error

    @property
    def profiles(self) -> list[Profile]:
        return [*self.settings.profiles, *([self._from_environment] if self._from_environment else [])]

    @property
    def default_profile(self) -> Profile | None:
        # With a broken file, falling back to the environment could send a chat to the wrong server.
        if self.settings_error:
            return None
        return self.named(self.settings.default_profile) or next(iter(self.profiles), None)

    def find(self, reference: str) -> Profile | None:
        return next((p for p in (*self.profiles, SAMPLE, AWS_ENVIRONMENT) if p.reference == reference), None)

    def named(self, name: str) -> Profile | None:
        return next((p for p in (*self.profiles, SAMPLE, AWS_ENVIRONMENT) if p.name == name), None)

    async def change_settings(self, edit: Callable[[Settings], Settings]) -> None:
        self.settings, self.settings_error = await asyncio.to_thread(self.file.change, edit), None

    async def save_profile(
        self, profile: Profile, *, old: Profile | None = None, key: str | None = None, default: bool = False
    ) -> Profile:
        """Returns it as saved. A renamed profile keeps its conversations."""
        old = old and (self.named(old.name) or old)
        if key is None:
            key = await self.key_after_edit(old, profile)
        taken = not old and self.find(profile.name) and not self.named(profile.name)
        reference = old.reference if old else os.urandom(4).hex() if taken else profile.name
        profile = replace(profile, id="" if reference == profile.name else reference)

        def edit(settings: Settings) -> Settings:
            names = [other.name for other in settings.profiles]
            index = names.index(old.name) if old and old.name in names else len(names)
            profiles = (*settings.profiles[:index], profile, *settings.profiles[index + 1 :])
            is_default = default or (old is not None and settings.default_profile == old.name)
            return replace(
                settings,
                profiles=profiles,
                default_profile=profile.name if is_default else settings.default_profile,
            )

        # A broken file or a taken name must fail before any key is replaced.
        current = await asyncio.to_thread(self.file.load)
        check_profile(profile, [other for other in current.profiles if not old or other.name != old.name])
        await self._set_key(profile, clean_key(key))
        await self.change_settings(edit)
        if old and old.account != profile.account:
            await self._set_key(old, "")
        return profile

    async def key_after_edit(self, old: Profile | None, new: Profile) -> str:
        """A saved key is kept only while the origin stays the same."""
        return await self.key(old) if old and new.uses_key and old.origin == new.origin else ""

    async def delete_profile(self, profile: Profile) -> None:
        await self.change_settings(
            lambda old: replace(
                old, profiles=tuple(other for other in old.profiles if other.name != profile.name)
            )
        )
        await self._set_key(profile, "")

    async def key_place(self, key: str = "") -> str:
        return await asyncio.to_thread(self.secrets.place, key)

    async def key(self, profile: Profile) -> str:
        """Keys are filed under the origin too, so an address edited by hand finds none."""
        if not profile.uses_key:
            return ""
        if profile.name == ENVIRONMENT:
            return clean_key(environment_key())
        if not self._keys.get(profile.account):
            self._keys[profile.account] = await asyncio.to_thread(self.secrets.get, profile.account)
        return self._keys[profile.account]

    async def _set_key(self, profile: Profile, key: str) -> None:
        await asyncio.to_thread(self.secrets.set, profile.account, key)
        self._keys[profile.account] = key

    def backend(self, options: Options) -> Backend:
        profile = self.find(options.profile)
        provider, account = (profile.provider, profile.account) if profile else ("", "")
        return Backend(
            provider,
            account,
            self.model(options),
            partial(self.connect, options.profile),
            partial(_price, provider),
        )

    async def connect(self, reference: str) -> Provider:
        profile = self.find(reference)
        if profile is None:
            text = f"The profile “{reference}” does not exist." if reference else "No profile is set up yet."
            raise RequestError(
                text, str(self.settings_error or ""), Remedy.CHOOSE_MODEL, Remedy.SETTINGS, Remedy.RETRY
            )
        try:
            return await self._provider(profile, await self.key(profile), await asyncio.to_thread(self.route))
        except ConfigError as error:
            raise RequestError(str(error), "", Remedy.SETTINGS, Remedy.RETRY) from error

    async def _provider(self, profile: Profile, key: str, route: Route) -> Provider:
        if profile.provider == "replay":
            return sample_provider()
        if profile.needs_key and not key:
            raise RequestError(
                f"The profile “{profile.name}” has no API key.", "", Remedy.SETTINGS, Remedy.RETRY
            )
        async with self._connecting:
            if (profile, key, route) not in self._providers:
                self._providers[profile, key, route] = await _open_provider(profile, key, route)
        return self._providers[profile, key, route]

    def models(self, reference: str) -> list[Model]:
        """The profile's models, as its server last listed them."""
        profile = self.find(reference)
        if profile is None or profile.provider == "replay":
            return [SCRIPTED_MODEL] if profile else []
        if profile.origin not in self._models:
            stored = self._store.state(f"models of {profile.origin}") or []
            self._models[profile.origin] = msgspec.convert(stored, list[Model])
        return self._models[profile.origin]

    def provider_of(self, options: Options) -> str:
        profile = self.find(options.profile)
        return profile.provider if profile else ""

    def model(self, options: Options) -> Model:
        listed = (model for model in self.models(options.profile) if model.id == options.model)
        return next(listed, None) or model_from_id(options.model)

    async def fetch_models(self, profile: Profile) -> list[Model]:
        provider = await self.connect(profile.reference)
        return await self._keep_models(profile, await provider.models())

    async def test(self, profile: Profile, key: str, route: Route) -> list[Model]:
        """Tries settings that may not be saved yet. Returns the models, if they may be listed."""
        provider = await self._provider(profile, clean_key(key), route)
        return await self._keep_models(profile, await provider.check(profile.model))

    async def _keep_models(self, profile: Profile, models: list[Model]) -> list[Model]:
        self._models[profile.origin] = models
        await self._store.save_state(f"models of {profile.origin}", models)
        return models

    def route(self, network: Network | None = None, login: str | None = None) -> Route:
        """The saved route, or one for these settings. May wait for the keychain."""
        if network is None and self.settings_error:
            # Going direct might be just what the broken file forbids.
            raise self.settings_error
        network = network or self.settings.network
        if login is None:
            login = self.secrets.get(network.account) if network.account else ""
        return Route(network.proxy, network.bypass, network.ca_file, login)

    async def save_network(self, network: Network, login: str | None = None) -> None:
        """With no new login, a saved one is kept only while the proxy stays the same."""
        old = self.settings.network.account
        if network.account and login is not None:
            await asyncio.to_thread(self.secrets.set, network.account, login)
        await self.change_settings(lambda settings: replace(settings, network=network))
        if old and old != network.account:
            await asyncio.to_thread(self.secrets.set, old, "")

    async def close(self) -> None:
        self.secrets.close()
        for provider in self._providers.values():
            await provider.close()


async def _open_provider(profile: Profile, key: str, route: Route) -> Provider:
    """Each SDK is imported only when it is first used."""
    create: Callable[[], Provider]
    if profile.provider == "bedrock":
        module = await preload.load("desktop_chat.providers.bedrock.provider")
        access = module.Access(
            region=profile.region,
            endpoint=profile.address,
            credentials=profile.credentials,
            aws_profile=profile.aws_profile,
            key=key,
        )
        create = partial(module.BedrockProvider, access, route)
    else:
        module = await preload.load("desktop_chat.providers.anthropic_api")
        create = partial(module.AnthropicProvider, profile.address or ANTHROPIC_ADDRESS, key, route)
    await load_prices()
    try:
        provider: Provider = await asyncio.to_thread(create)
    except RouteError as error:
        raise RequestError(str(error), "", Remedy.SETTINGS, Remedy.RETRY) from error
    return provider


async def load_prices() -> None:
    """Or asking for the first price would hold the window up."""
    await preload.load("desktop_chat.providers.prices")


def _price(provider: str, model: str, usage: Usage) -> float | None:
    if provider == "replay":
        return None
    return cost_of(provider, model, usage)


def sample_provider() -> ReplayProvider:
    return ReplayProvider(resource("sample.json"))
