#!/usr/bin/env bash
# cut_link.sh JOB: runs the job under mpirun on three hosts, which are network namespaces on one
# switch. It cuts a host's cable in a batch, and every rank must then say so and end.
#
# All of it happens in namespaces of its own, with no route out. They take its processes, links and
# files with them, however it ends.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
self=$(readlink -f "$0")
net=192.0.2

on() { nsenter --net="/run/$1/net" --uts="/run/$1/uts" "${@:2}"; }

make_switch() {
  mount -t tmpfs tmpfs /run &&
    ip link set lo up &&
    ip link add switch type bridge &&
    ip address add $net.254/24 dev switch &&
    ip link set switch up
}

make_host() {
  mkdir "/run/$1" && touch "/run/$1"/{net,uts} &&
    unshare --net="/run/$1/net" --uts="/run/$1/uts" hostname "host$1" &&
    ip link add "cable$1" type veth peer name eth0 netns "/run/$1/net" &&
    ip link set "cable$1" master switch up &&
    on "$1" ip link set lo up &&
    on "$1" ip address add "$net.$1/24" dev eth0 &&
    on "$1" ip link set eth0 up
}

skip() {
  echo "Skipped: this user may not make hosts out of network namespaces here."
  exit 77
}

fail() {
  echo "$1"
  tail -n 20 /run/*.log
  exit 1
}

expect() { grep -qs "$2" "/run/rank$1.log" || fail "Rank $1 has not said: $2"; }

run_job() {
  { make_switch && make_host 1 && make_host 2 && make_host 3; } || skip
  TMPDIR=/run mpirun --allow-run-as-root --host $net.1,$net.2,$net.3 --bind-to none \
    --mca plm_rsh_agent "$self --shell-on" --mca plm_rsh_no_tree_spawn 1 --mca pml ob1 --mca btl tcp,self \
    "$self" --rank "$1" "nsenter --net=/proc/$$/ns/net ip link set cable2 down" &>/run/mpirun.log &
  until grep -qs "the link is cut" /run/rank1.log; do
    if ((SECONDS > 60)) || ! kill -0 $! 2>/dev/null; then fail "The job has not come to the cut."; fi
    sleep 0.1
  done
  # The job's time-out is 3 seconds.
  local rank deadline=$((SECONDS + 15))
  for rank in 0 1 2; do
    while grep -qs '^State:.[^ZX]' "/proc/$(<"/run/rank$rank.pid")/status"; do
      ((SECONDS < deadline)) || fail "Rank $rank hangs."
      sleep 0.1
    done
    expect $rank "the first batch is right"
    expect $rank "the second batch threw: .*another rank has not answered for 3000 ms"
    expect $rank "the third batch threw: this runtime cannot be used any more"
  done
  echo "Every rank has ended with the error."
}

case $1 in
  --shell-on) on "${2##*.}" sh -c "${*:3}" ;;
  --rank)
    echo $$ >"/run/rank$OMPI_COMM_WORLD_RANK.pid"
    TMPDIR=/run exec "${@:2}" &>"/run/rank$OMPI_COMM_WORLD_RANK.log"
    ;;
  --inside)
    [[ $$ == 1 ]] || exit 2
    run_job "$2"
    ;;
  *)
    hash ip unshare nsenter mount hostname mpirun
    apart=(unshare --map-root-user --net --mount --pid --mount-proc --kill-child)
    "${apart[@]}" true || skip
    exec "${apart[@]}" "$self" --inside "$1"
    ;;
esac
