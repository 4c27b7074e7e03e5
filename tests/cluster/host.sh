# Becomes a host, and runs a command there: host.sh NAME ADDRESS BRIDGE BRIDGE'S_PROCESS SOURCE COMMAND...
# It is started in new namespaces, so all that it makes ends with it.
set -eu
name=$1 address=$2 bridge=$3 outside=$4 source=$5
shift 5

ip link add eth0 type veth peer name "$name" netns "/proc/$outside/ns/net"
nsenter --net="/proc/$outside/ns/net" ip link set dev "$name" master "$bridge" up
ip address add "$address/24" dev eth0
ip link set lo up
ip link set eth0 up
# Ray learns its own address from the route to this one, which here is the host itself.
ip route add local 8.8.8.8 dev lo src "$address"
hostname "$name"

# As in the chart's pods, only /tmp and /dev/shm can be written, and they are the host's own.
mount -t proc proc /proc
cd "$source"
mount -t tmpfs tmpfs /tmp
mount -t tmpfs tmpfs /dev/shm
mkdir -p "$source" /tmp/home
mount --no-canonicalize --rbind . "$source"
printf '127.0.0.1 localhost\n%s %s\n' "$address" "$name" >/tmp/hosts
echo 'nameserver 127.0.0.1' >/tmp/resolv.conf
for file in hosts resolv.conf; do mount --bind "/tmp/$file" "/etc/$file"; done
# The image's home has this file, without which Ray asks the clouds' metadata addresses.
echo '{}' >/tmp/home/ray_bootstrap_config.yaml
mount --bind /tmp/home /tmp/home
for folder in / "$source" /tmp/home; do mount -o remount,bind,ro "$folder"; done
cd /tmp/home
exec "$@"
