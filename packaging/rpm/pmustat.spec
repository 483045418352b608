# It packs what ../build-rpms.sh has built.
%global _build_id_links none
# Stripping the command would remove its tables.
%global __os_install_post %{nil}
%global debug_package %{nil}
# The system's Python on RHEL 9 and Amazon Linux 2023.
%global python_abi 3.9

Name: pmustat
Version: %{release_version}
Release: 1
Summary: Count hardware performance events
License: MIT AND Apache-2.0 AND BSD-2-Clause AND BSD-3-Clause AND LGPL-2.1-or-later AND LGPL-3.0-or-later AND GPL-2.0-only AND X11 AND Zlib AND bzip2-1.0.6
Recommends: pmustat-simulator = %{version}-%{release}
Suggests: bash-completion

%description
Counts events for a command, a process, a machine or a live tree of cgroups,
and says of every number how much of it was really measured. It includes a
live view, a Prometheus exporter and a comparison of commands. The command is
linked statically, and carries the vendors' event tables of Linux 6.12.

%package -n libpmustat
Summary: Count hardware performance events (shared library)
License: MIT
Recommends: libarchive, libbpf, elfutils-libs, json-c, libpfm, libstdc++
Suggests: pmustat-tables

%description -n libpmustat
Counts events for a region of code, a process, a machine or a tree of cgroups.
It loads each recommended library only when a feature first needs it.

%package -n libpmustat-devel
Summary: Count hardware performance events (development files)
License: MIT
Requires: libpmustat%{?_isa} = %{version}-%{release}

%description -n libpmustat-devel
The headers, the static library, and the files for pkg-config and CMake.

%package -n python3-pmustat
Summary: Count hardware performance events (Python module)
License: MIT
BuildArch: noarch
Requires: libpmustat >= %{version}, python(abi) = %{python_abi}

%description -n python3-pmustat
Counts events for a block of Python code, and marks regions for pmustat.

%package tables
Summary: Vendors' event names and metrics for libpmustat
License: GPL-2.0-only

%description tables
An index of the event tables of Linux 6.12 for this architecture, for programs
that use the library. The command carries its own.

%package simulator
Summary: Simulated CPU for pmustat
License: GPL-2.0-or-later

%description simulator
Counts instructions, branches and cache misses on machines that have no
hardware counters, for pmustat --simulate. It is built on valgrind's core.

%install
cp -a "%{staged}/." "%{buildroot}"
cd "%{buildroot}"
install -Dm644 -t usr/lib/python%{python_abi}/site-packages/pmustat \
    "%{source}"/python/pmustat/*.py "%{source}/python/pmustat/py.typed"
mkdir -p var/cache/pmustat usr/share/licenses/pmustat
unzip -p usr/bin/pmustat 'tables.index.*' | zstd -d >var/cache/pmustat/tables.index
unzip -jq usr/bin/pmustat 'licences/*' -d usr/share/licenses/pmustat
install -Dm644 -t usr/share/licenses/libpmustat "%{source}/LICENSE"
for package in simulator tables; do
    install -Dm644 -t usr/share/licenses/pmustat-$package /usr/share/common-licenses/GPL-2
done

# Installing the command must not open a port. An upgrade restarts an exporter that is running.
%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl --no-reload disable --now pmustat.service || :
fi

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    [ "$1" = 0 ] || systemctl try-restart pmustat.service || :
fi

%files
%license /usr/share/licenses/pmustat
/usr/bin/pmustat
/usr/lib/systemd/system/pmustat.service
/usr/share/pmustat
/usr/share/bash-completion/completions/pmustat
/usr/share/fish/vendor_completions.d/pmustat.fish
/usr/share/zsh/site-functions/_pmustat
/usr/share/doc/pmustat
/usr/share/man/man1/*

%files -n libpmustat
%license /usr/share/licenses/libpmustat
/usr/lib64/libpmustat.so.*

%files -n libpmustat-devel
/usr/include/pmustat
/usr/lib64/libpmustat.so
/usr/lib64/*.a
/usr/lib64/pkgconfig/*
/usr/lib64/cmake/pmustat
/usr/share/man/man3/*

%files -n python3-pmustat
/usr/lib/python%{python_abi}/site-packages/pmustat

%files tables
%license /usr/share/licenses/pmustat-tables
/var/cache/pmustat

%files simulator
%license /usr/share/licenses/pmustat-simulator
/usr/bin/pmustat-simulator
