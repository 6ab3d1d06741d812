# shellcheck shell=bash
# Sourced by ./install and ./package: lays the products out as they are installed.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# These find each other in their own directory, so they stay together, and `bin` gets links.
programs=(cruller cruller-bench cruller-compiler utest_run)
libraries=(libcruller.so libcruller_preload.so)

# Builds, or with a non-empty argument only checks that it has been done.
need_products() {
    # shellcheck disable=SC2119
    [[ $1 ]] || build
    local product
    for product in "${programs[@]}" "${libraries[@]}"; do
        [[ -f $products/$product ]] || { say "$products/$product is missing; ./run builds it"; exit 1; }
    done
}

# Fills an empty directory that stands for a prefix. Nothing in it names its own place.
stage() {
    local prefix=$1 program
    mkdir -p "$prefix"/{bin,lib/cruller,share/doc/cruller/docs}
    install -m 755 -t "$prefix/lib/cruller" "${programs[@]/#/"$products/"}"
    install -m 644 -t "$prefix/lib/cruller" "${libraries[@]/#/"$products/"}"
    ln -s ../lib/cruller/{cruller,utest_run} "$prefix/bin"
    # The page of cruller-bench replaces the empty one that cruller writes for it.
    for program in cruller cruller-bench utest_run; do
        "$products/$program" --write-manual "$prefix/share"
    done
    install -m 644 -t "$prefix/share/doc/cruller" "$root"/{README.md,LICENSE}
    install -m 644 -t "$prefix/share/doc/cruller/docs" "$root"/docs/*
}
