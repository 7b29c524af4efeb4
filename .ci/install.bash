# shellcheck shell=bash
# What .ci/run installs. Each function does nothing if its programs are there already.

apt_install() {
    dpkg -s "$@" >/dev/null 2>&1 || {
        apt-get update -q &&
            DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@"
    }
}

# All that changes what `make` builds, or what mpicc and mpirun are; and the cache of the tests that build.
install_mpi() {
    .ci/setup test && apt_install libarmci-mpi-dev mpich libmpich-dev gfortran ccache
}

install_tools() {
    local tools=(clang clang-format clang-tidy libclang-rt-dev shellcheck iproute2 chromium-headless-shell
        firefox-esr lld wasi-libc libclang-rt-dev-wasm32 libsimgrid-dev gnuplot-nox slurmctld slurmd slurm-client
        munge texlive-latex-base texlive-latex-recommended texlive-pictures cmake mypy gdb procps
        python3-{mpi4py,cffi,numpy,pip,dev,setuptools,wheel})
    command -v npm >/dev/null || tools+=(nodejs npm)
    apt_install "${tools[@]}" && make tests/node_modules
}

# Debian 12 has only Open MPI 4, so version 5 comes from conda-forge.
install_open_mpi_5() {
    [ -x build/open-mpi-5/env/bin/mpicc ] ||
        micromamba create -qy -p "$PWD/build/open-mpi-5/env" --override-channels -c conda-forge 'openmpi>=5,<6'
}

install_ruff() {
    [ -x build/ruff/bin/ruff ] || micromamba create -qy -p "$PWD/build/ruff" --override-channels -c conda-forge ruff
    mkdir -p build/tools && ln -sf ../ruff/bin/ruff build/tools/ruff
}
