# Debian's PostgreSQL, for the tests and the demo. Source it after lib.sh.
# shellcheck shell=bash

# Prints the folder of the newest one's programs, and fails if there is none.
postgres_bin() { compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1 | xargs -r dirname; }

# Installs it if it may, or else says how. The package would also start a server for the whole host, unless told not to.
need_postgres() (
  postgres_bin >/dev/null && exit
  as_root=() setting=/etc/postgresql-common/createcluster.d/saltbox.conf
  ((EUID == 0)) || as_root=(sudo -n)
  if command -v apt-get >/dev/null && "${as_root[@]}" true 2>/dev/null; then
    trap '"${as_root[@]}" rm -f "$setting"' EXIT
    echo 'create_main_cluster = false' | "${as_root[@]}" install -D -m 644 /dev/stdin "$setting"
  fi
  # Its programs are on no PATH, so no command stands for it.
  need_packages :postgresql
)
