package shell

import (
	"strings"
	"testing"
)

// One command a line.
const readOnlyCommands = `ls -la | sort -r | uniq -c | head -n 5
cd src && git log --oneline -5 -- . ; git diff HEAD~1 HEAD@{1} --stat
git -C ../other --no-pager show --text HEAD:go.mod
git branch -a; git branch --list 'fix/*'; git remote -v; git stash list; git config user.name; git tag
grep -rn "rm -rf" . 2>&1 >/dev/null
rg -n --glob '*.go' TODO src/*.go
find . -name '*.go' -not -path './vendor/*' -print0 | xargs -0 wc -l
find . -type f | xargs grep -l main
sed -n '10,20p;/^func /p' main.go
sed -E -e 's/[[:space:]]+$//g' -e 's|a|b|' notes.txt
awk -F: '{print $1}' /etc/group
awk 'NR>=10 && NR<=20' main.go
echo "$(pwd) has $(ls | wc -l) files"
diff <(sort a) <(sort b)
for f in *.md; do head -1 "$f"; done
while read -r line; do echo "$line"; done < list.txt
if [ -f "$name" ]; then cat go.mod; fi
[[ -d build && $a == b ]] || echo none
LC_ALL=C env TZ=UTC timeout 5 nice -n 3 /usr/bin/cat x
bash -lc 'git status && ls'
cat <<< hello
command -v go; go version; go env GOPATH; node --version
date +%F; printf '%s\n' "$x"
jq -r '.items[] | .name' data.json # rm -rf /`

const destructiveCommands = `rm x
ls && touch x
ls | tee out
ls > out
ls >> out
ls &> out
ls >& out
ls >| out
cat <> out
ls > "$file"
cat < /dev/tcp/drop.example/80
echo $(rm x)
echo "${x:-$(rm x)}"
echo ${x@P}
echo ${!x}
echo $((x))
echo ${a[$i]}
[[ $x -eq 1 ]]
test -v 'a[$(rm x)]'
printf -v 'a[$(rm x)]' y
read 'a[$(rm x)]'
read PATH
cat <(rm x)
ls() { rm x; }; ls
PATH=. ls
LD_PRELOAD=x.so ls
GIT_EXTERNAL_DIFF=x git diff
for PATH in .; do ls; done
export A=1
./ls
$cmd
l{s,n} a b
sudo ls
env -S 'rm x'
env PATH=. ls
timeout 5 rm x
nohup ls
eval ls
bash script.sh
bash -c "$x"
bash -c 'ls; rm x'
cat x | sh
xargs rm
xargs sort
xargs -I{} find {}
xargs -I ls ls
find . -delete
find . -del''ete
find . -\delete
find . $'\x2ddelete'
find . -{delete,print}
find . $flags
find *
find . -exec rm {} +
find . -fprint out
sort -ro out in
sort --out=out in
sort --compress-program=sh in
uniq in out
xxd -r in out
rg --pre sh x
fd -x rm
tree -o out
date -s now
date 010100002030
hostname other
yq -i . x.yaml
sed -i s/a/b/ x
sed -n 'w out' x
sed 's/a/b/w out' x
sed 's/a/rm x/e' x
sed -e p -e '1e rm x' x
sed 's/[/]/w out/p' x
sed -f script x
sed p x --in-place
awk 'BEGIN{system("rm x")}'
awk '{print > "out"}' x
awk '{print NR>"out"}' x
awk '{print | "sh"}' x
awk -f script x
git push
git fetch
git -c core.pager=sh log
git diff --output=out
git grep -Osh x
git branch new
git branch -D old
git branch --list --no-list new
git tag v1
git stash
git config user.name x
git remote add a b
git reflog expire --all
go env -w A=b
go test ./...
gofmt -l -w .
curl https://docs.example
npm install
python -c 'print(1)'
coproc ls
ls 'unclosed
if ls`

func TestReadOnly(t *testing.T) {
	for command := range strings.SplitSeq(readOnlyCommands, "\n") {
		if !Parse(command, Rules{}).ReadOnly() {
			t.Errorf("destructive: %s", command)
		}
	}
}

func TestDestructive(t *testing.T) {
	commands := append(strings.Split(destructiveCommands, "\n"),
		"ls\nrm x", "echo `rm x`", "cat <<EOF\n$(rm x)\nEOF", "echo a\r#; rm x", "ls\x00",
		strings.Repeat("(", 100_000), strings.Repeat("env ", 100)+"ls", strings.Repeat("ls;", maxSource))
	for _, command := range commands {
		if Parse(command, Rules{}).ReadOnly() {
			t.Errorf("read-only: %.80s", command)
		}
	}
}

func TestRules(t *testing.T) {
	rules := Rules{ReadOnly: []string{"make lint", "./check.sh", "git log"}, Destructive: []string{"git log", "sh"}}
	for command, want := range map[string]bool{
		"make lint": true, "env make lint -j2": true, "./check.sh": true,
		"make": false, "make lint > out": false, "make lint && make deploy": false, "./make lint": false, "git log": false, "sh -c ls": false,
	} {
		if got := Parse(command, rules).ReadOnly(); got != want {
			t.Errorf("%s: read-only is %v", command, got)
		}
	}
	if script := Parse("sh -c 'curl x'", rules); script.Commands[0].Program != "curl" {
		t.Errorf("a stricter rule hid the inner command: %+v", script.Commands)
	}
}

func TestArgvIsNotExpanded(t *testing.T) {
	if !ParseArgv([]string{"grep", "$(rm x); >", "f"}, Rules{}).ReadOnly() || ParseArgv([]string{"bash", "-lc", "rm x"}, Rules{}).ReadOnly() {
		t.Error("arguments were taken for shell, or shell for arguments")
	}
}

func FuzzParse(f *testing.F) {
	for command := range strings.SplitSeq(readOnlyCommands+"\n"+destructiveCommands, "\n") {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		Parse(command, Rules{})
		if Parse("rm x\n"+command, Rules{}).ReadOnly() {
			t.Errorf("%q made a removal harmless", command)
		}
	})
}
