# Builds, inside a test image, a signed apt repository in /srv/apt and a dnf repository in /srv/rpm.
export GNUPGHOME=/srv/keys/home
mkdir -p /srv/apt /srv/rpm /srv/salt /srv/keys/pks /etc/yum.repos.d /etc/rpm
mkdir -m 700 "$GNUPGHOME"

for key in signer stranger; do
  gpg -q --batch --passphrase '' --quick-generate-key "$key@example.org" ed25519 sign never
  gpg --armor --export "$key@" >"/srv/keys/$key.asc"
  gpg --export "$key@" >"/srv/keys/$key.gpg"
  gpg --with-colons --list-keys "$key@" | awk -F: '/^fpr/ { print $10 }' >"/srv/keys/$key.id"
done
# Served over HTTP, this is a keyserver that returns more than it was asked for.
cat /srv/keys/stranger.asc /srv/keys/signer.asc >/srv/keys/pks/lookup

deb() { # suite, name, version, further field, postinst
  tree=$(mktemp -d) && chmod 755 "$tree"
  mkdir -p "$tree/DEBIAN" "$tree/etc" "/srv/apt/pool/$1"
  printf 'Package: %s\nVersion: %s\nMaintainer: Tests <tests@example.org>\nDescription: A test\n%s\n' \
    "$2" "$3" "${4:-Section: misc}" >"$tree/DEBIAN/control"
  grep -q ^Architecture "$tree/DEBIAN/control" || echo 'Architecture: all' >>"$tree/DEBIAN/control"
  echo "$3" >"$tree/etc/$2.conf"
  echo "/etc/$2.conf" >"$tree/DEBIAN/conffiles"
  printf '#!/bin/sh\n%s\n' "${5:-}" >"$tree/DEBIAN/postinst" && chmod 755 "$tree/DEBIAN/postinst"
  dpkg-deb -Znone --build "$tree" "/srv/apt/pool/$1/$2_${3#*:}.deb" >/dev/null
}
for version in 1.0-1 1.5-1 2.0-1; do deb stable alpha $version; done
deb stable beta 1.0-1 'Depends: gamma'
deb stable gamma 1.0-1
deb stable epochal 2:1.0-1
deb stable provider 1.0-1 'Provides: virtual, gamma'
deb stable sociable 1.0-1 'Recommends: gamma'
deb stable foreign 1.0-1 'Architecture: s390x'
deb stable broken 1.0-1 'Depends: gamma' 'exit 1'
deb stable scoped 1.0-1 '' 'cat /proc/self/cgroup >/run/scoped'
deb backports alpha 3.0-1
deb loose loose 1.0-1

cd /srv/apt
architecture=$(dpkg --print-architecture)
for suite in stable backports; do
  for folder in "main/binary-$architecture" main/binary-s390x; do
    mkdir -p "dists/$suite/$folder"
    for file in pool/$suite/*.deb; do
      dpkg-deb --field "$file"
      printf 'Filename: %s\nSize: %s\nSHA256: %.64s\n\n' "$file" "$(stat -c %s "$file")" "$(sha256sum "$file")"
    done >"dists/$suite/$folder/Packages"
  done
  (
    cd "dists/$suite"
    printf 'Suite: %s\nCodename: %s\nComponents: main\nArchitectures: %s s390x\nDate: %s\n' \
      $suite $suite "$architecture" "$(date -Ru -d yesterday)"
    [ $suite = stable ] || echo 'NotAutomatic: yes'
    echo SHA256:
    for file in main/*/Packages; do printf ' %.64s %s %s\n' "$(sha256sum "$file")" "$(stat -c %s "$file")" "$file"; done
  ) | gpg -q --local-user signer@ --clearsign >"dists/$suite/InRelease"
done
gpgconf --kill all
: >/etc/apt/sources.list
rm -rf /var/lib/apt/lists/*_*

rpm_package() { # name, version, further field
  printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: A test\nLicense: MIT\nBuildArch: noarch\n%s\n' "$1" "$2" "${3:-}" >/tmp/spec
  printf '%%description\nA test\n%%install\ninstall -D /dev/null %%{buildroot}/opt/%s\n%%files\n/opt/%s\n' "$1" "$1" >>/tmp/spec
  rpmbuild --quiet -bb --define '_rpmdir /srv/rpm' /tmp/spec
}
for version in 1.0 1.5 2.0; do rpm_package alpha $version; done
rpm_package beta 1.0 'Requires: gamma'
rpm_package gamma 1.0
rpm_package epochal 1.0 'Epoch: 2'
rpm_package provider 1.0 'Provides: virtual'
cat >/srv/rpm/comps.xml <<XML
<comps><group><id>tools</id><name>Some Tools</name><packagelist>
<packagereq type="mandatory">beta</packagereq><packagereq type="default">alpha</packagereq>
</packagelist></group></comps>
XML
createrepo_c -q --groupfile comps.xml /srv/rpm
# Debian's rpm keeps its database in the home folder, and nothing here tells dnf its release.
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
mkdir -p /etc/dnf/vars /etc/dnf/plugins
echo 9 >/etc/dnf/vars/releasever
printf '[main]\nenabled=1\nlocklist=/etc/dnf/plugins/versionlock.list\n' >/etc/dnf/plugins/versionlock.conf
: >/etc/dnf/plugins/versionlock.list
sed -i "s/^enabled.*/enabled=0/" /etc/dnf/plugins/local.conf
rpm --initdb
cd /
