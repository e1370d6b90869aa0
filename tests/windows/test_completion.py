"""The zip's completion script, as PowerShell's TabExpansion2 uses it."""

import re
import shutil

from support.windows.powershell import powershell

# For each line, what its last word may become. A | in it is the cursor.
ASK = """
. ./share/powershell/cudafetch-completion.ps1
$offered = @{}
foreach ($typed in Get-Content lines) {
    $line, $after = "cudafetch $typed" -split '[|]'
    $found = TabExpansion2 "$line$after" $line.Length
    $kept = $line.Substring(0, $found.ReplacementIndex) -replace '.* '
    $offered[$typed] = @($found.CompletionMatches | ForEach-Object { $kept + $_.CompletionText })
}
ConvertTo-Json $offered
"""


def test_powershell_offers_commands_options_and_values(cudafetch, windows_dist):
    def options(command):
        return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", cudafetch(command, "-h").out, re.M))

    shutil.unpack_archive(windows_dist / "cudafetch-windows-x86_64.zip", cudafetch.home)
    (cudafetch.home / "my folder").mkdir()
    (cudafetch.home / "my-file").touch()
    expected = {
        "--prefix there rol": {"rollback"},
        "install 11.": {f"11.{minor}" for minor in range(9)},
        "cache ": {"info", "verify", "clean"},
        "cache c| --json": {"clean"},
        "completion p": {"powershell"},
        "lock --": options("lock"),
        "cache verify --": options("cache"),
        "12.4 --": options("install"),
        "12.4 --with cufft,cuda": {"cufft,cudart", "cufft,cuda-gdb"},
        "12.4 --with=cufft,cudar": {"--with=cufft,cudart"},
        "env --format ": {"powershell", "cmd", "dotenv", "github", "json"},
        "12.4 --prefix my": {"'.\\my folder'"},
        "lock -o my": {"'.\\my folder'", ".\\my-file"},
        "run -- findst": {"findstr.exe"},
    }
    (cudafetch.home / "lines").write_text("\n".join([*expected, "|"]))
    offered = {typed: set(words) for typed, words in powershell(cudafetch, ASK).json.items()}
    assert offered.pop("|") >= {"install", "rollback", "11.8", "13.0"}
    assert offered == expected
