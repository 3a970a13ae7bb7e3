import asyncio
import re

import nbformat
import pytest
from nbclient import NotebookClient

import exarch
from exarch.testing import Step, scripted
from tests.support.issuer import Issuer, Plan, browse
from tests.support.vendor import KEY, MODEL, stall
from tests.support.wires import Turn

HOSTILE = (
    '<script>alert(1)</script> <img src="https://x.test/a"> ![b](https://x.test/b) [c](javascript:alert(1)) **bold**'
)


def html_of(cell):
    return [output["data"].get("text/html", "") for output in cell.outputs if "data" in output]


def test_in_a_real_kernel(vendor, home):
    (home / "config.toml").write_text(f'[services.lab]\nurl = "{vendor.url}"\nprotocol = "openai"\n')
    vendor.answer(Turn("It is **blue**.", reasoning="Scattering."), "Assigned.", stall("Once upon", then="hang"))
    sources = {
        "no key yet": f"import exarch, os\ntry: exarch.connect('{MODEL}')\nexcept exarch.ConfigError as e: print(e)",
        "key": f"os.environ['LAB_API_KEY'] = '{KEY}'\nchat = exarch.connect('{MODEL}').chat()",
        "value": "chat.ask('Why?')",
        "assigned": "reply = chat.ask('More')",
        "interrupted": "chat.ask('A story')",
        "after": "chat.ask('Go on', echo=False)\nchat",
        "stream": "chat.provider.stream('Hi')",
        "loop": "for _ in range(30): chat.provider.ask('Hi')",
        "lists": "display(exarch.models(), exarch.providers(), exarch.limits(), chat.usage)",
    }
    cells = {name: nbformat.v4.new_code_cell(source) for name, source in sources.items()}

    class Client(NotebookClient):
        def process_message(self, message, cell, index):
            if "Once" in str(message["content"].get("data")) and not vendor.hung_up.is_set():
                self.km.provisioner.process.send_signal(2)  # what the interrupt button does
                vendor.hung_up.wait(10)
            return super().process_message(message, cell, index)

    Client(nbformat.v4.new_notebook(cells=list(cells.values())), allow_errors=True, timeout=60).execute()

    errors = {name: out.ename for name, cell in cells.items() for out in cell.outputs if out.output_type == "error"}
    assert errors == {"interrupted": "KeyboardInterrupt"}
    assert "No account is set up" in cells["no key yet"].outputs[0].text
    (shown,) = filter(None, html_of(cells["value"]))
    assert all(piece in shown for piece in ("<strong>blue</strong>", "<details", "10 in · 5 out"))
    assert "Assigned." in html_of(cells["assigned"])[0]
    assert "Interrupted." in html_of(cells["interrupted"])[0]
    (conversation,) = html_of(cells["after"])
    assert ("Go on" in conversation, "A story" in conversation) == (True, False)
    assert "Hello there." in html_of(cells["stream"])[0]
    assert len(cells["loop"].outputs) == 10
    assert ["<table" in html for html in html_of(cells["lists"])] == [True, True, True, False]


def test_a_login_from_a_cell_takes_the_pasted_address(home):
    class Client(NotebookClient):
        async def async_start_new_kernel_client(self):
            client = await super().async_start_new_kernel_client()
            client.allow_stdin = True
            return client

        def process_message(self, message, cell, index):
            if address := re.search(r"http://\S+/authorize\S+", message["content"].get("text", "")):
                self.typing = asyncio.ensure_future(self.type("not it", browse(address[0], follow=False)))
            return super().process_message(message, cell, index)

        async def type(self, *lines):
            for line in lines:
                await self.kc.stdin_channel.get_msg(timeout=30)
                self.kc.input(line)

    with Issuer() as issuer, Plan(issuer) as plan:
        cell = nbformat.v4.new_code_cell(
            "import exarch, exarch.testing\n"
            f"with exarch.testing.using(exarch.Bureau.open(services={plan.addresses})):\n"
            "    print(exarch.login(browser=False))\n"
            f"    print(exarch.ask('Hi', model='{MODEL}', account='chatgpt', echo=False))"
        )
        Client(nbformat.v4.new_notebook(cells=[cell]), timeout=60).execute()
    shown = "".join(output.text for output in cell.outputs)
    assert all(piece in shown for piece in ("not this sign-in's address", f"chatgpt · {issuer.email}", "Hello there."))
    assert not any(secret in shown for secret in issuer.issued)


@pytest.mark.parametrize("shown", ["reply", "chat"])
def test_a_models_markup_stays_text(shown):
    chat = scripted(Step(HOSTILE, reasoning=HOSTILE)).chat(system=HOSTILE)
    reply = chat.ask(HOSTILE)
    html = {"reply": reply, "chat": chat}[shown]._repr_html_()
    assert "<strong>bold</strong>" in html
    assert not any(piece in html for piece in ("<script", "<img", 'href="javascript'))


def test_a_typed_value_shows_as_its_json():
    assert "<pre" in scripted({"value": 3}).ask("Go", schema=int)._repr_html_()
    assert "12.3k in" in exarch.Usage(12_300, 1)._repr_html_()
