# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion of pmustat for bash, with bash-completion.

_pmustat_unquote() {
	sed -E -e "s/\\\\(.)|[\"']/\\1/g" -e "s|^~/|$HOME/|"
}

# Readline replaces only what follows the last colon, equals sign or open quote, which is $1.
_pmustat_reply() {
	local kept word quoted
	kept=$(_pmustat_unquote <<<"${cur%"$1"}")
	for word in "${reply[@]:1}"; do
		word=${word:${#kept}}
		printf -v quoted %q "$word"
		if [[ ${cur%"$1"} != *[\"\']* ]]; then
			COMPREPLY+=("${quoted//\\,/,}")
		elif [[ $word != *[\"\'\$\`!]* ]]; then
			COMPREPLY+=("$word")
		fi
	done
}

_pmustat() {
	# shellcheck disable=SC2034
	local cur prev words cword typed reply
	_init_completion -n := || return
	mapfile -t typed < <(printf '%s\n' "${words[@]:0:cword}" "$cur" | _pmustat_unquote)
	mapfile -t reply < <("${BASH_SOURCE[0]%/*}/../../pmustat/candidates" "${typed[@]}")
	case ${reply[0]-} in
	command*)
		# bash-completion's count of words differs from bash's, which _command_offset reads.
		COMP_WORDS=("${words[@]}") COMP_CWORD=$cword
		_command_offset "${reply[0]#* }"
		;;
	files) cur=${cur#--*=} && _filedir ;;
	folders) cur=${cur#--*=} && _filedir -d ;;
	stems) compopt -o nospace && _pmustat_reply "$2" ;;
	words) _pmustat_reply "$2" ;;
	esac
}

complete -F _pmustat pmustat
