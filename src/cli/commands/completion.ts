import { Argument, type Command } from "commander";
import { type Completion, complete } from "../complete.ts";
import { define } from "../define.ts";
import { print } from "../terminal/terminal.ts";

/** A server that doesn't answer must not hang the user's shell. */
const GIVE_UP_MS = 5000;

// At each Tab these scripts call `tickwell completion SHELL -- WORDS`, so they stay right through upgrades.

// Bash also ends a word at ":" and "@", which keys may hold. So the line is split here, and what bash
// takes for an earlier word is cut from each offer.
const BASH = `_tickwell() {
  local line=\${COMP_LINE:0:COMP_POINT} words offer
  read -ra words <<< "$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  local typed=\${words[\${#words[@]}-1]}
  local before=\${typed%"$2"}
  COMPREPLY=()
  while IFS= read -r offer; do
    COMPREPLY+=("\${offer#"$before"}")
  done < <(command tickwell completion bash -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _tickwell tickwell`;

const ZSH = `_tickwell() {
  local -a offers
  offers=(\${(f)"$(command tickwell completion zsh -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#offers )); then _describe tickwell offers; else _files; fi
}
compdef _tickwell tickwell`;

const FISH = `function __tickwell_offers
  set -l words (commandline -opc)
  set -l typed (commandline -ct)
  set -e words[1]
  set -l offers (command tickwell completion fish -- $words "$typed" 2>/dev/null)
  if set -q offers[1]
    printf '%s\\n' $offers
  else
    __fish_complete_path "$typed"
  end
end
complete -c tickwell -f -a '(__tickwell_offers)'`;

const SHELLS = {
  bash: { script: BASH, line: ({ word }: Completion) => word },
  zsh: { script: ZSH, line: ({ word, about }: Completion) => word.replaceAll(":", "\\:") + (about ? `:${about}` : "") },
  fish: { script: FISH, line: ({ word, about }: Completion) => word + (about ? `\t${about}` : "") },
};

export function completionCommand(program: Command): void {
  define(program, "completion", "Print the script that makes Tab complete commands, flags and keys", [
    "completion bash > ~/.local/share/bash-completion/completions/tickwell",
    "completion fish > ~/.config/fish/completions/tickwell.fish",
  ])
    .addArgument(new Argument("<shell>", "your shell").choices(Object.keys(SHELLS)))
    .argument("[words...]", "what has been typed; the script gives them")
    .action(async (shell: keyof typeof SHELLS, words: string[]) => {
      if (words.length === 0) return print(SHELLS[shell].script);
      setTimeout(() => process.exit(), GIVE_UP_MS).unref();
      for (const offer of await complete(program, words)) print(SHELLS[shell].line(offer));
    });
}
