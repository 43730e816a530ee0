# Completion for coz(1). Commands and options come from its --help, so they never go stale.
# shellcheck shell=bash disable=SC2034,SC2154 # _init_completion sets cur, prev and the rest

_coz_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

# One line for each option: its name, and what it takes, if anything.
_coz_options() {
	"$1" "$2" --help 2>/dev/null | awk '/^  -/ {
		sub(/^  /, ""); sub(/  .*/, "")
		count = split($0, forms, /, /)
		for (i = count; i > 0; i--) {
			split(forms[i], word, " ")
			value = word[2] ~ /^[^a-z]|\|/ ? word[2] : word[1] ~ /^-.$/ && i < count ? value : ""
			print word[1], value
		}
	}'
}

_coz_commands() {
	compopt -o filenames
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -d -c -- "$cur")
}

_coz_value() {
	case $1 in
	*\|*) _coz_offer "${1//|/ }" ;;
	FILE | PAGE | MODULE) _filedir ;;
	FOLDER) _filedir -d ;;
	PID) _pids ;;
	COMMAND) _coz_commands ;;
	esac
}

_coz() {
	local cur prev words cword split options value i
	_init_completion -s || return
	local coz=${words[0]/#\~/$HOME} command=${words[1]}

	if ((cword == 1)) || [[ $command == help ]]; then
		_coz_offer "$("$coz" --help 2>/dev/null | awk '/^  [a-z]+  / { print $1 }')" --help --version
		return
	fi
	options=$(_coz_options "$coz" "$command")
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == @(---|--|--args) && $command == @(run|gdb|prof|track) ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	value=$(awk -v option="$prev" '$1 == option { print $2 }' <<<"$options")
	if [[ $value ]]; then
		_coz_value "$value"
	elif [[ $cur == -* || ($command == run && ! $cur) ]]; then
		[[ $command != run ]] || options+=$'\n---'
		[[ $command != gdb ]] || options=--args
		_coz_offer "$(cut -d' ' -f1 <<<"$options")" --help
	elif [[ $command == attach ]]; then
		_pids
	elif [[ $command == @(report|plot|diff) ]]; then
		_filedir '@(coz|jsonl)'
	else
		_filedir
		[[ $command != @(run|prof|track) || ! $cur ]] || _coz_commands
	fi
}

complete -F _coz coz
