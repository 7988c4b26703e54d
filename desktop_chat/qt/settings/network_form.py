"""The proxy and the CA file, for every profile and the tools."""

import asyncio

from PySide6.QtWidgets import QLineEdit, QWidget

from desktop_chat.config.paths import ConfigError
from desktop_chat.config.settings import Network
from desktop_chat.network.route import DIRECT, Route, RouteError
from desktop_chat.qt import controls
from desktop_chat.qt.settings.fields import Form
from desktop_chat.workspace.accounts import Accounts


class NetworkForm(QWidget):
    def __init__(self, accounts: Accounts) -> None:
        super().__init__()
        self._accounts = accounts
        saved = accounts.settings.network
        self.proxy = QLineEdit(saved.proxy, placeholderText="The system's")
        self.login = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.login.setPlaceholderText(
            "Leave empty to keep a saved login" if saved.account else "user:password, if it needs one"
        )
        self.bypass = QLineEdit(saved.bypass, placeholderText="The system's")
        self.ca_file = QLineEdit(saved.ca_file, placeholderText="The system's certificates only")
        self.ca_file.setAccessibleName("CA file")
        form = Form()
        form.add("Proxy", self.proxy)
        form.add_help(f"Like http://proxy.example.com:3128, or “{DIRECT}” to connect directly.")
        form.add("Proxy login", self.login)
        form.add("Bypass", self.bypass)
        form.add_help("Hosts and address ranges to reach directly, like localhost, .example.com, 10.0.0.0/8.")
        form.add("CA file", controls.row(self.ca_file, controls.button("Browse…", self._browse)))
        form.add_help("PEM certificates to trust as well, for a proxy that re-signs TLS.")
        note = "These apply to every profile and to Wikipedia. A profile's Test connection tries them."
        self.setLayout(controls.column(controls.label(note, wrap=True), form, None, spacing=16))

    @property
    def network(self) -> Network:
        proxy = self.proxy.text().strip()
        proxy = proxy if "://" in proxy or proxy in ("", DIRECT) else f"http://{proxy}"
        return Network(proxy, self.bypass.text().strip(), self.ca_file.text().strip())

    @property
    def new_login(self) -> str | None:
        return self.login.text() or None

    async def route(self) -> Route:
        """What the fields say now. Raises ConfigError if that cannot be used."""
        if self.new_login and not self.network.account:
            raise ConfigError("A proxy login needs the proxy's address.")
        route = await asyncio.to_thread(self._accounts.route, self.network, self.new_login)
        try:
            if route.ca_file:
                await asyncio.to_thread(route.ssl_context)
        except RouteError as error:
            raise ConfigError(str(error)) from error
        return route

    def _browse(self) -> None:
        kinds = "Certificates (*.pem *.crt *.cer);;All files (*)"
        controls.choose_file(self, "CA file", kinds, lambda path: self.ca_file.setText(str(path)))
