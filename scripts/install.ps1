# Helm's install and update hook on Windows: puts the program in bin\, prebuilt if there is a release
# for this machine, else built with cargo. install.sh does the same on other systems.
# docs/install.md lists the settings.
# It keeps to what Windows PowerShell 5.1 has.
$ErrorActionPreference = 'Stop'
# The progress bar makes a download many times slower.
$ProgressPreference = 'SilentlyContinue'

$root = Split-Path -Parent $PSScriptRoot
$bin = Join-Path $root 'bin'
$binary = 'helm-values-why.exe'
$scratch = Join-Path $bin ".install.$PID"
$staged = Join-Path $scratch 'values-why'
$stagedBin = Join-Path $staged 'bin'
$version = (Select-String -LiteralPath (Join-Path $root 'plugin.yaml') '^version: *(\S+)').Matches[0].Groups[1].Value

function Test-Program($name) {
    [bool](Get-Command $name -ErrorAction SilentlyContinue)
}

function Test-InRoot($name) {
    Test-Path -LiteralPath (Join-Path $root $name)
}

# The project's web address, from the setting or else the checkout's remote, without any password.
function Get-Repository {
    $address = $env:HELM_VALUES_WHY_REPOSITORY
    if (-not $address -and (Test-InRoot '.git') -and (Test-Program git)) {
        $address = git -C $root config --get remote.origin.url
    }
    $address = "$address" -replace '^ssh://([^/]*@)?([^/:]+)(:[0-9]+)?/', 'https://$2/' `
        -replace '^[^/:@]+@([^/:]+):/?', 'https://$1/' `
        -replace '^(https?://)[^/]*@', '$1' `
        -replace '/+$' -replace '\.git$'
    if ($address -match '^https?://') { $address }
}

# Downloads into the working folder, and returns whether that worked.
function Save-File($base, $name) {
    try {
        Invoke-WebRequest -UseBasicParsing -Uri "$base/$name" -OutFile $name
        $true
    } catch {
        Write-Host $_.Exception.Message
        $false
    }
}

function Assert-Checksum($archive) {
    $listed = Select-String -LiteralPath 'checksums.txt' "^(\w+) +\*?$([regex]::Escape($archive))$"
    if (-not $listed) { throw "no checksum is published for $archive, so it was not installed" }
    $expected = $listed.Matches[0].Groups[1].Value
    # Get-FileHash is missing when Windows PowerShell inherits the module path of PowerShell 7.
    $bytes = [IO.File]::ReadAllBytes((Join-Path $scratch $archive))
    $actual = -join ([Security.Cryptography.SHA256]::Create().ComputeHash($bytes) | ForEach-Object ToString 'x2')
    if ($actual -ne $expected) {
        throw "$archive does not match its checksum, so it was not installed: expected $expected, got $actual"
    }
}

# Stages the released program, or returns the reason why not. A wrong checksum stops the script.
function Save-Release {
    if ($env:HELM_VALUES_WHY_BUILD) { return 'HELM_VALUES_WHY_BUILD is set' }
    $project = Get-Repository
    if (-not $project) { return 'neither a git remote nor HELM_VALUES_WHY_REPOSITORY says where releases are' }

    $arch = if ('ARM64' -in $env:PROCESSOR_ARCHITECTURE, $env:PROCESSOR_ARCHITEW6432) { 'arm64' } else { 'amd64' }
    $base = "$project/releases/download/v$version"
    $archive = "helm-values-why-$version-windows-$arch.tar.gz"
    if (-not (Save-File $base $archive)) { return "$base/$archive could not be downloaded" }
    if (-not (Save-File $base 'checksums.txt')) {
        throw "$base/checksums.txt could not be downloaded, so $archive was not installed"
    }
    Assert-Checksum $archive

    try {
        # A relative name, since Git's tar would take the drive letter for a host.
        tar -xzf $archive | Out-Null
        & (Join-Path $stagedBin $binary) --version | Out-Null
        if ($LASTEXITCODE -eq 0) { return }
    } catch {
        Write-Host $_.Exception.Message
    }
    "the program in $archive does not run on this machine"
}

function Invoke-Cargo($reason) {
    $cargo = if ($env:CARGO) { $env:CARGO } else { 'cargo' }
    $cargoProfile = if ($env:HELM_VALUES_WHY_PROFILE) { $env:HELM_VALUES_WHY_PROFILE } else { 'release' }
    if (-not (Test-Program $cargo)) {
        throw "there is no prebuilt program ($reason), and no cargo to build one.`nInstall Rust, then run: $PSCommandPath"
    }
    Write-Host "Building with cargo, since $reason. This takes a few minutes."
    if (Test-Path -LiteralPath $staged) { Remove-Item -LiteralPath $staged -Recurse -Force }
    # With its folder on PATH, cargo does not advise adding it.
    $env:PATH += [IO.Path]::PathSeparator + $stagedBin
    & $cargo install --locked --no-track --bin helm-values-why --path $root --root $staged --profile $cargoProfile
    if ($LASTEXITCODE -ne 0) { throw "cargo could not build the program. Once that is fixed, run: $PSCommandPath" }
}

function Install-Program {
    [IO.Directory]::CreateDirectory($scratch) | Out-Null
    Push-Location -LiteralPath $scratch
    try {
        $reason = Save-Release
        if ($reason) { Invoke-Cargo $reason }
        $program = Get-ChildItem -LiteralPath $stagedBin | Select-Object -First 1
        Move-Item -LiteralPath $program.FullName -Destination (Join-Path $bin $binary) -Force
    } finally {
        Pop-Location
        Remove-Item -LiteralPath $scratch -Recurse -Force
    }
}

try {
    # An unpacked release archive has the program and no source.
    if ((Test-InRoot 'Cargo.toml') -or -not (Test-InRoot "bin/$binary")) { Install-Program }
    Write-Host "helm-values-why $version is ready."
} catch {
    [Console]::Error.WriteLine("error: $($_.Exception.Message)")
    exit 1
}
