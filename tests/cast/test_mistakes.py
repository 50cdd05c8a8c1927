"""What cannot run exits with 2, and says once what to change."""

import socket

import pytest

SOMEONE = "@persona(role='buyer')\nasync def someone(me): ...\n"
READER = (
    "@pytest.mark.persona\n@pytest.mark.parametrize('n', range(3))\ndef test_it(journey, n): ..."
)


def target(value, scope="session"):
    return f"@pytest.fixture(scope={scope!r})\ndef toolscore_target():\n    return {value}\n"


def assert_refused(result, message):
    output = result.stdout.str() + result.stderr.str()
    assert result.ret == 2
    assert output.count(message) == 1, output
    assert "pytest_toolscore/" not in output


@pytest.mark.parametrize(
    ("customers", "message"),
    [
        ("@persona\ndef plain(me): ...", 'customers.py:6: persona "plain": it is not async'),
        ("@persona\nasync def bare(): ...", "it takes no argument; add `me`"),
        ("@persona('buyer')\nasync def one(me): ...", "use keywords"),
        ("@persona(phase='late')\nasync def one(me): ...", 'phase is "late"'),
        ("@persona(name='a,b')\nasync def one(me): ...", 'name is "a,b"'),
        (SOMEONE * 2, 'two personas are named "someone"'),
        (f"{SOMEONE}@persona(needs='byer')\nasync def b(me): ...", 'did you mean "buyer"?'),
        (f"@persona(needs='buyer')\nasync def b(me): ...\n{SOMEONE}", "give it a phase above 1"),
        ("import not_installed", "customers.py:6: ModuleNotFoundError"),
        ("def (", "customers.py:6: invalid syntax"),
        ("", '"customers" declares no persona'),
        (None, 'there is no module "customers"'),
    ],
    ids=range(12),
)
def test_a_wrong_declaration(project, customers, message):
    assert_refused(project.write(customers, READER).run(), message)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--toolscore-personas", "somone"), 'did you mean "someone"?'),
        (("--toolscore-clock", "noon"), '--toolscore-clock is "noon"'),
        (("--toolscore-clock", "9999-12-31"), "take a year from"),
        (("--toolscore-target", "localhost:80"), "is not a URL"),
    ],
    ids=range(4),
)
def test_a_wrong_option(project, options, message):
    assert_refused(project.write(SOMEONE, READER).run(*options), message)


@pytest.mark.parametrize(
    ("conftest", "message"),
    [
        ("", "the personas have no target"),
        (target("None"), "toolscore_target gave null"),
        (target("Shop().asgi", "function"), 'scope="session"'),
        (target("HttpService('x')"), "HttpService: url is missing"),
        (
            target("""HttpService(['{python}', '-c', 'exit("no " + "db")'], url=URL)""")
            + "URL = 'http://127.0.0.1:{port}'",
            "no db",
        ),
    ],
    ids=range(5),
)
def test_a_wrong_target(project, conftest, message):
    assert_refused(project.write(SOMEONE, READER, conftest).run(), message)


@pytest.mark.parametrize("options", [(), ("-n", "2")], ids=["alone", "workers"])
def test_an_unreachable_target(project, options):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://me:hunter22@127.0.0.1:{closed.getsockname()[1]}/?api_key=sesame99"
        result = project.write(SOMEONE, READER).run("--toolscore-target", url, *options)
    assert_refused(result, "cannot reach the target")
    assert "hunter22" not in result.stdout.str() and "sesame99" not in result.stdout.str()


def test_a_marker_that_picks_nobody(project):
    tests = "@pytest.mark.persona(role='byer')\ndef test_it(journey): ..."
    result = project.write(SOMEONE, tests).run()
    assert result.ret == 2
    result.stdout.fnmatch_lines(['*test_it: no persona has * "byer"; did you mean "buyer"?'])


def test_a_journey_without_the_marker(project):
    result = project.write(SOMEONE, "def test_it(journey): ...").run("test_shop.py")
    result.stdout.fnmatch_lines(["*need @pytest.mark.persona on the test"])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"": "antropic"}, 'HARNESS_LLM is "antropic"; did you mean "anthropic"?'),
        ({}, "ANTHROPIC_API_KEY is not set"),
        ({"_EFFORT": "huge"}, 'HARNESS_LLM_EFFORT is "huge"'),
        ({"_ROLES": "decide,reveiw"}, 'did you mean "review"?'),
        ({"_MAX_USD": "nan"}, 'HARNESS_LLM_MAX_USD is "nan"'),
        ({"_PRICE": "1"}, "write dollars a million tokens as in,out"),
        ({"_PRICE": "1,"}, "write dollars a million tokens as in,out"),
        ({"_TIMEOUT": "0"}, "write a number above 0"),
    ],
    ids=range(8),
)
def test_a_wrong_model_setting(project, monkeypatch, variables, message):
    for suffix, value in {"": "anthropic", **variables}.items():
        monkeypatch.setenv(f"HARNESS_LLM{suffix}", value)
    assert_refused(project.write(SOMEONE, READER).run(), message)
