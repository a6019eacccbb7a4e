#!/bin/sh
# Starts the portable deixis. It uses only the shell's own commands, so it needs no PATH.
case $0 in
  */*) here=${0%/*} ;;
  *) here=. ;;
esac

# The machine's own Vulkan loader matches its driver best.
case $(/sbin/ldconfig -p 2>/dev/null) in
  *libvulkan.so.1*) ;;
  *) export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/lib" ;;
esac

# Containers mount NVIDIA's driver where the loader does not look.
export XDG_DATA_DIRS="${XDG_DATA_DIRS:-/usr/local/share:/usr/share}:/usr/local/nvidia/share"
export DEIXIS_HOST=node
exec "$here/node" "$here/app/bin.js" "$@"
