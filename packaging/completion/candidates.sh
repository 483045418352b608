#!/bin/sh
# SPDX-License-Identifier: MIT
# What may stand at the cursor, for every shell: candidates PMUSTAT WORD... WORD-SO-FAR
#
# The first line is "words" or "stems", with whole words on the lines after it (a stem may go on, so
# it gets no space); "files"; "folders"; or "command N", if a command to count starts at WORD number
# N. Verbs and options are read from --help, so they are always those of this pmustat.
set -fu
pmustat=$1
shift
for current; do :; done
lead='' sysroot='' cpuid='' tables=''

# Offer the lines of the input that go on from $current, in any letter case, each after $lead.
offer() {
	echo "$1"
	lead=$lead current=$current awk '
		BEGIN { typed = tolower(ENVIRON["current"]) }
		substr(tolower($0), 1, length(typed)) == typed && !seen[$0]++ { print ENVIRON["lead"] $0 }'
}

# Complete only the last item of a list.
last_item() {
	item=${current##*[,\{]}
	lead=$lead${current%"$item"} current=$item
}

names() {
	"$pmustat" list --names ${sysroot:+--sysroot "$sysroot"} ${cpuid:+--cpuid "$cpuid"} \
		${tables:+--tables "$tables"} "$@" 2>/dev/null
}

# Probes are listed only once their kind and file have been typed.
events() {
	case $current in
	uprobe:*:* | usdt:*:* | kprobe:*) names "$current*" ;;
	*) names && printf '%s\n' uprobe: usdt: kprobe: ;;
	esac
}

functions() {
	case $current in *:*) names "uprobe:$current*" | cut -d : -f 2- ;; esac
}

# The children of the cgroup typed so far.
cgroups() {
	parent=${current%"${current##*/}"}
	top=$sysroot/sys/fs/cgroup/
	case $parent in /sys/fs/cgroup/*) top=$sysroot ;; esac
	find "$top$parent" -mindepth 1 -maxdepth 1 -type d -printf '%f/\n' 2>/dev/null |
		parent=$parent awk '{ print ENVIRON["parent"] $0 }'
}

# A line for each of the verb's options: its name, then the name of its argument if it takes one.
read_options() {
	"$pmustat" "$verb" --help 2>/dev/null | awk '
		/^ +-/ {
			split(substr($0, match($0, /-/)), column, /  +/)
			argument = match(column[1], / [A-Z]+/) ? substr(column[1], RSTART, RLENGTH) : ""
			if (column[1] ~ /^-[^-]/)
				print substr(column[1], 1, 2) argument
			if (match(column[1], /--[a-z-]+/))
				print substr(column[1], RSTART, RLENGTH) argument
		}
		/^ / && !/pmustat/ {
			for (rest = $0; match(rest, /--[a-z-]+/); rest = substr(rest, RSTART + RLENGTH))
				print substr(rest, RSTART, RLENGTH)
		}
		END { print "--help" }'
}

argument_of() {
	printf '%s\n' "$options" | option=$1 awk '$1 == ENVIRON["option"] && $2 { print $2; exit }'
}

complete_argument() {
	case $(argument_of "$1") in
	EVENTS) last_item && events | offer stems ;;
	SYMBOL) functions | offer words ;;
	METRICS) last_item && names --metrics | offer stems ;;
	PATH | CGROUP) cgroups | offer stems ;;
	PIDS) last_item && find /proc -maxdepth 1 -name '[0-9]*' -printf '%f\n' | offer stems ;;
	MODE) printf '%s\n' production powerbus memory pcie capp npu1 npu2 | offer words ;;
	FILE) echo files ;;
	DIR) echo folders ;;
	*) echo words ;;
	esac
}

remember() {
	case $1 in
	--sysroot) sysroot=$2 ;;
	--cpuid) cpuid=$2 ;;
	--tables) tables=$2 ;;
	--metrics) listed=--metrics ;;
	esac
}

complete_operand() {
	case $verb:$action in
	stat: | compare:*) echo "command $position" ;;
	list:*) names ${listed:+"$listed"} | offer words ;;
	imc:) printf '%s\n' status pause resume set restore | offer words ;;
	imc:set) options='set MODE' && complete_argument set ;;
	tables:) echo import | offer words ;;
	tables:import) echo files ;;
	*) echo words ;;
	esac
}

verbs=$("$pmustat" --help 2>/dev/null | sed -n 's/^[a-z:]* *pmustat \[\{0,1\}\([a-z]*\).*/\1/p')
verb=stat position=1 action='' listed='' pending=''
for known in $verbs; do
	case $#:$known in
	1:"$current"*) printf '%s\n' "$verbs" | offer words && exit ;;
	*:"$1") verb=$1 position=2 ;;
	esac
done
[ $position -eq 1 ] || shift
options=$(read_options)

while [ $# -gt 1 ]; do
	case $pending:$1 in
	-*:*) remember "$pending" "$1" && pending='' ;;
	:--) [ "$verb" != stat ] || exec echo "command $((position + 1))" ;;
	:--*=*) remember "${1%%=*}" "${1#*=}" ;;
	:-*) if [ -n "$(argument_of "$1")" ]; then pending=$1; else remember "$1" ''; fi ;;
	*)
		[ "$verb" != stat ] || exec echo "command $position"
		action=$1
		;;
	esac
	position=$((position + 1))
	shift
done

case $pending:$current in
:--*=*)
	lead=${current%%=*}= current=${current#*=}
	complete_argument "${lead%=}"
	;;
:-*) printf '%s\n' "$options" | cut -d ' ' -f 1 | offer words ;;
:*) complete_operand ;;
*) complete_argument "$pending" ;;
esac
