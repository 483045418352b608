#compdef pmustat
# SPDX-License-Identifier: MIT
# Completion of pmustat for zsh.

local -a typed reply expl
typed=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")
reply=("${(@f)$(${functions_source[_pmustat]:h:h:h}/pmustat/candidates "${(@)typed/#\~\//$HOME/}")}")

case $reply[1] in
command*)
	shift ${reply[1]#* } words
	(( CURRENT -= ${reply[1]#* } ))
	_normal
	;;
files) compset -P 1 '--*='; _files ;;
folders) compset -P 1 '--*='; _files -/ ;;
stems) _wanted names expl name compadd -M 'm:{a-zA-Z}={A-Za-z}' -S '' -- "${(@)reply[2,-1]}" ;;
words) _wanted words expl word compadd -M 'm:{a-zA-Z}={A-Za-z}' -- "${(@)reply[2,-1]}" ;;
esac
