"""The scripts run here only under PowerShell 7, and Windows comes with 5.1."""

import pytest
from support import CHECKOUT
from support.binaries.elf import put
from support.windows.powershell import powershell
from support.windows.wine import native

# 5.1 reads a file that has no byte order mark in the ANSI code page.
LINT = r"""
$newer = 'AndAnd OrOr QuestionMark QuestionQuestion QuestionQuestionEquals QuestionDot ' +
    'QuestionLBracket Clean'
foreach ($path in $env:SCRIPTS -split ';') {
    $tokens = $errors = $null
    $null = [Management.Automation.Language.Parser]::ParseFile($path, [ref]$tokens, [ref]$errors)
    $faults = $errors + ($tokens | Where-Object {
        [string]$_.Kind -in -split $newer -or $_.Text -cmatch '[^\x00-\x7f]|`e|`u\{'
    })
    $faults | Where-Object { $_ } | ForEach-Object { "${path}:$($_.Extent.StartLineNumber)" }
}
"""
FAULTY = ["if (", "a && b", "$a ?? 1", "$a ? 1 : 2", "'é'", '"`e[0m"']


@pytest.mark.usefixtures("mirror")
def test_every_script_has_only_the_syntax_of_powershell_5(cudafetch):
    cudafetch.install("12.4")
    scripts = [p for top in ("recipes", "scripts") for p in (CHECKOUT / top).rglob("*.ps1")]
    written = list(cudafetch.prefix.glob("*.ps1"))
    assert scripts and written
    written.append(put(cudafetch.home / "complete.ps1", cudafetch("completion", "powershell").out))
    faulty = [put(cudafetch.home / f"{i}.ps1", text) for i, text in enumerate(FAULTY)]
    found = powershell(cudafetch, LINT, SCRIPTS=";".join(map(native, scripts + written + faulty)))
    assert set(found.out.splitlines()) == {f"{native(path)}:1" for path in faulty}
