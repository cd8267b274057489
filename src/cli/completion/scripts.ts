// The completion scripts. They know no command: each passes on what was typed, and takes the answer as plain lines.
// They never run a program by one of Salt's names, which could be Salt itself.
import { commands } from "../dispatch.ts";

export const SHELLS = ["bash", "zsh", "fish"] as const;

const bash = (names: string) => `# Completion for saltbox in bash.
_saltbox() {
  local program=saltbox line=\${COMP_WORDS[*]:0:COMP_CWORD+1} found=()
  [[ \${COMP_WORDS[0]} == */saltbox && -x \${COMP_WORDS[0]} ]] && program=\${COMP_WORDS[0]}
  [[ -n \${COMP_LINE-} ]] && line=\${COMP_LINE:0:\${COMP_POINT-\${#COMP_LINE}}}
  mapfile -t found < <(command "$program" complete -- bash "$line" "\${2-\${COMP_WORDS[COMP_CWORD]-}}" 2>/dev/null)
  COMPREPLY=("\${found[@]:1}")
  [[ \${found[0]-} == files ]] && compopt -o default 2>/dev/null
  return 0
}
complete -F _saltbox ${names}
`;

const zsh = (names: string) => `#compdef ${names}
_saltbox() {
  local program=saltbox last=$PREFIX
  local -a found
  [[ $words[1] == */saltbox && -x $words[1] ]] && program=$words[1]
  [[ $compstate[quote] == \\' ]] || last=\${(Q)PREFIX}
  found=("\${(@f)$(command $program complete -- words "\${(@Q)words[1,CURRENT-1]}" "$last" 2>/dev/null)}")
  if [[ $found[1] == files ]]; then
    compset -P 1 '--*='
    _files
  else
    compadd -- "\${(@)found[2,-1]}"
  fi
}
if [[ $funcstack[1] == _saltbox ]]; then
  _saltbox "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _saltbox ${names}
fi
`;

const fish = (names: string) => `# Completion for saltbox in fish.
function __saltbox_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l last (string unescape -- "$typed")
    set -l program saltbox
    string match -q -- '*/saltbox' $words[1]; and set program $words[1]
    command -q $program; or return
    set -l found (command $program complete -- words $words "$last" 2>/dev/null)
    if test "$found[1]" = files
        set -l flag (string match -r -- '^--[^=]*=' "$last")
        printf '%s\\n' "$flag"(__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$last"))
    else if set -q found[2]
        printf '%s\\n' $found[2..-1]
    end
end
for name in ${names}
    complete -c $name -e
    complete -c $name -f -a '(__saltbox_complete)'
end
`;

export function completionScript(shell: (typeof SHELLS)[number]): string {
  const saltNames = [...commands.values()].flatMap(({ saltName }) => saltName ?? []);
  return { bash, zsh, fish }[shell](["saltbox", ...saltNames].join(" "));
}
