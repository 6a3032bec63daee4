package lang

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		flag, configured, all, messages, locale string
		want                                    Lang
	}{
		{want: English},
		{locale: "es_AR.UTF-8", want: Spanish},
		{locale: "et_EE.UTF-8", want: English},
		{all: "C", locale: "es_ES", want: English},
		{messages: "es_ES@euro", locale: "en_US", want: Spanish},
		{configured: "en", all: "es_ES", want: English},
		{flag: " ES ", configured: "en", want: Spanish},
		{flag: "fr", configured: "es", want: Spanish},
		{flag: "es-419,es;q=0.9", want: Spanish},
	} {
		t.Setenv("LC_ALL", c.all)
		t.Setenv("LC_MESSAGES", c.messages)
		t.Setenv("LANG", c.locale)
		if got := Choose(c.flag, func() string { return c.configured }); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSayLeavesAWordingWithoutArgumentsAlone(t *testing.T) {
	if got := Spanish.Say("at 1%", "al 1 %"); got != "al 1 %" {
		t.Error(got)
	}
}

func TestErrorsAreWordedAtAnyDepth(t *testing.T) {
	path := filepath.Join(t.TempDir(), "100%d")
	_, missing := os.Open(path)
	inner := Errorf("cannot read rule %d: %w", "no se puede leer la regla %d: %w", 7, missing)
	err := errors.Join(fmt.Errorf("team.yaml: %w", inner), errors.New("plain"))

	if got, want := Spanish.Error(err), "team.yaml: no se puede leer la regla 7: "+path+": no existe\nplain"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := English.Error(err), "team.yaml: cannot read rule 7: "+missing.Error()+"\nplain"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := Spanish.Say("failed: %v", "fallo: %v", missing), "fallo: "+path+": no existe"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		t.Error("the cause is lost")
	}
}
