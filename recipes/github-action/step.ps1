# step.sh for Windows. Git's bash would rewrite paths, and pass on a PATH where its own link.exe hides MSVC's.
param([ValidateSet('plan', 'install')]$step)

$ErrorActionPreference = 'Stop'
[Console]::OutputEncoding = [Text.UTF8Encoding]::new() # what cudafetch prints

$arguments = @(
    $env:INPUT_OPTIONS -split '\s' -ne ''
    $env:INPUT_COMPONENTS -split '\s' -ne '' -replace '^', '--only='
    if ($env:INPUT_BUILD_ONLY -eq 'true') { '--build-only' }
    if ($env:INPUT_SOURCE) { "--from=$env:INPUT_SOURCE" }
    if ($env:INPUT_LOCK_FILE) { "--lock=$env:INPUT_LOCK_FILE" }
    if ($env:INPUT_VERSION) { '--', $env:INPUT_VERSION }
)

function Invoke-Checked($program) {
    & $program @args
    if ($LASTEXITCODE) { exit $LASTEXITCODE }
}

function Add-Line($file) { [IO.File]::AppendAllLines($file, [string[]]@($input)) }

# The default cache is in LOCALAPPDATA; one that the settings name stays as it is.
function Get-Cache($tool) {
    $usual, $env:LOCALAPPDATA = $env:LOCALAPPDATA, $env:RUNNER_TEMP
    (Invoke-Checked $tool cache info --json | ConvertFrom-Json).cache
    $env:LOCALAPPDATA = $usual
}

if ($step -eq 'plan') {
    if ($env:INPUT_TOOL) { $env:CUDAFETCH_RELEASE = $env:INPUT_TOOL }
    $tool = Invoke-Checked "$PSScriptRoot\..\..\scripts\bootstrap.ps1" --tool-only
    $version = @(Invoke-Checked $tool --version)[0] -replace '.* '
    $env:CUDAFETCH_CACHE = Get-Cache $tool
    $plan = Invoke-Checked $tool install --dry-run --json --quiet @arguments | ConvertFrom-Json
    @(
        "tool=$tool"
        "store=$([IO.Path]::GetFullPath($env:CUDAFETCH_CACHE))"
        "key=cudafetch-$version-$($plan.key)"
        "prefix=$([IO.Path]::GetFullPath($plan.prefix))"
        "release=$($plan.release)"
    ) | Add-Line $env:GITHUB_OUTPUT
} else {
    $env:CUDAFETCH_CACHE = $env:PLAN_CACHE
    Invoke-Checked $env:PLAN_TOOL install @arguments
    @(
        if (-not (Get-Command cudafetch.exe -ErrorAction Ignore)) { [IO.Path]::GetDirectoryName($env:PLAN_TOOL) }
        "$env:PLAN_PREFIX\bin"
    ) | Add-Line $env:GITHUB_PATH
    # GITHUB_PATH sees to PATH. This step's own has PowerShell's folder put first.
    @(
        "CUDAFETCH_CACHE=$env:CUDAFETCH_CACHE"
        (Invoke-Checked $env:PLAN_TOOL env --prefix $env:PLAN_PREFIX --format github) -notlike 'PATH=*'
    ) | Add-Line $env:GITHUB_ENV
}
