# shellcheck shell=bash
# Sourced by every script that builds: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
products=$root/target/release
oldest_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")

say() { printf 'cruller: %s\n' "$*" >&2; }

has() { command -v "$1" >/dev/null; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
    say "installing $*"
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# Installs those of the named Debian packages that are missing. Without apt-get, it can only name them.
need_packages() {
    if ! has apt-get; then
        say "found no apt-get; this needs your system's equivalents of these Debian packages: $*"
        return
    fi
    local installed package missing=()
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# Debian 12's Mesa cannot share with OpenCL over EGL. This unpacks that of its backports into target/mesa, for the tests
# of sharing alone, and leaves the system as it is.
need_newer_mesa() {
    [[ ! -d $root/target/mesa ]] && has apt-get || return 0
    local archive work package
    # shellcheck disable=SC2016 # apt-get expands this.
    archive=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
    [[ $archive ]] || return 0
    say "unpacking Mesa from bookworm-backports into target/mesa"
    work=$root/target/mesa-packages
    mkdir -p "$work/lists/partial"
    echo "deb $archive bookworm-backports main" >"$work/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::Cache=$work"
        -o "Dir::State::Lists=$work/lists" -o "APT::Sandbox::User=$(id -un)" -t bookworm-backports)
    "${apt[@]}" update
    (cd "$work" && "${apt[@]}" download libegl-mesa0 mesa-libgallium libgbm1 libdrm2 libdrm-intel1 libdrm-amdgpu1)
    for package in "$work"/*.deb; do
        dpkg-deb --extract "$package" "$work/files"
    done
    mv "$work/files/usr/lib/x86_64-linux-gnu" "$root/target/mesa"
    rm -r "$work"
}

rust_is_recent() {
    local version
    read -r _ version _ < <(cargo --version 2>/dev/null) && printf '%s\n' "$oldest_rust" "$version" | sort -C -V
}

need_rust() {
    rust_is_recent && return
    if has rustup; then
        # This leaves the user's default toolchain as it is.
        export RUSTUP_TOOLCHAIN=$oldest_rust
        if ! rustup toolchain list | grep -q "^$oldest_rust-"; then
            say "installing Rust $oldest_rust with rustup"
            rustup toolchain install "$oldest_rust" --profile default --no-self-update >&2
        fi
    else
        # Debian keeps a recent toolchain under these names, for building web browsers.
        PATH=/usr/bin:$PATH
        rust_is_recent || ! has apt-get || apt_install cargo-web rustc-web ca-certificates
    fi
    rust_is_recent || { say "this needs Rust $oldest_rust or later; https://rustup.rs has it"; exit 1; }
}

# The LLVM to build against: CRULLER_LLVM, or the oldest one installed, or else 19.
chosen_llvm() {
    local major
    for major in 19 20 21 22; do
        has "llvm-config-$major" && break
        major=19
    done
    echo "${CRULLER_LLVM:-$major}"
}

# Runs a cargo subcommand on the workspace. The flags never vary, so nothing is compiled twice.
in_workspace() {
    local subcommand=$1
    shift
    cargo "$subcommand" --manifest-path "$root/Cargo.toml" --target-dir "$root/target" --release --locked --workspace \
        --no-default-features --features "cruller-llvm/llvm$llvm" "$@"
}

# Builds the products against LLVM $llvm. The arguments are further packages that the caller needs.
build() {
    need_packages gcc libc6-dev "llvm-$llvm-dev" "clang-$llvm" ocl-icd-opencl-dev "$@"
    need_rust
    if [[ -x $products/cruller ]]; then
        in_workspace build --quiet
    else
        say "building against LLVM $llvm; the first time takes a few minutes"
        in_workspace build
    fi
}

llvm=$(chosen_llvm)
