package auth

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const bearer = `{"kind":"bearer","token":" token-s3cret\n"}`

func TestARefusedRecordIsNotRepeated(t *testing.T) {
	oauth := `{"kind":"oauth_refresh_token","client_id":"c","refresh_token":"s3cret",`
	for record, want := range map[string]string{
		`"s3cret"`:                                             "JSON object",
		`{"token":"s3cret","token":"again"}`:                   "JSON object",
		`{"kind":"s3cret"}`:                                    "basic, bearer, env, headers, oauth_client_credentials, oauth_refresh_token",
		`{"kind":"bearer","s3cret":""}`:                        "unknown key; those of the kind bearer are token",
		`{"kind":"bearer","token":["s3cret"]}`:                 `"token" must be a string`,
		`{"kind":"bearer","token":"s3cret\nX: y"}`:             "one line",
		`{"kind":"bearer","token":" "}`:                        `needs a "token"`,
		`{"kind":"env","env":{"s3cret":5}}`:                    "an object of strings",
		`{"kind":"env","env":{"A=s3cret":""}}`:                 `"="`,
		`{"kind":"env","env":{"A":"b"},"plain":["s3cret"]}`:    `only list keys of "env"`,
		`{"kind":"headers"}`:                                   "at least one",
		`{"kind":"headers","headers":{"X-Key: s3cret":""}}`:    "name of a header",
		`{"kind":"headers","headers":{"X":"s3cret\r\nY: z"}}`:  "one line",
		oauth + `"token_url":"http://login.example/s3cret"}`:   "https://",
		oauth + `"token_url":"https://a.example","scopes":""}`: "a list of strings",
		`{"token":"` + strings.Repeat("s3cret", 50_000) + `"}`: "at most",
	} {
		fails(t, errOf(Parse([]byte(record))), want)
	}
}

func TestEachKindReachesItsUse(t *testing.T) {
	v := vaultIn(t, t.TempDir())
	set(t, v, "bearer", bearer)
	set(t, v, "headers", `{"kind":"headers","headers":{"x-key":"key-s3cret"}}`)
	set(t, v, "env", `{"kind":"env","env":{"KEY":"env-s3cret"}}`)
	for access, want := range map[*Access]string{
		accessTo(v, "bearer", HTTP):                      "token-s3cret map[Authorization:[Bearer token-s3cret]] map[]",
		accessTo(v, "bearer", HTTP, `,"header":"X-Key"`): " map[X-Key:[token-s3cret]] map[]",
		accessTo(v, "bearer", Program, `,"as":"KEY"`):    " map[] map[KEY:token-s3cret]",
		accessTo(v, "headers", HTTP):                     " map[X-Key:[key-s3cret]] map[]",
		accessTo(v, "env", Program):                      " map[] map[KEY:env-s3cret]",
	} {
		c := must(access.Resolve(t.Context()))
		equal(t, fmt.Sprint(c.Token, " ", c.Header, c.Env), want)
	}
	for access, want := range map[*Access]string{
		accessTo(v, "bearer", Program):  `needs "as"`,
		accessTo(v, "headers", Program): "only an HTTP server",
		accessTo(v, "env", HTTP):        "only a program",
		accessTo(v, "other", HTTP):      `no auth record "other"`,
		accessTo(nil, "bearer", HTTP):   "no store",
	} {
		fails(t, access.Check(t.Context()), want)
		equal(t, Problem(access.Check(t.Context())).Code, "auth_missing")
	}
}

func TestAWrongOrLostKeyDestroysNothing(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	v := vaultIn(t, dir)
	set(t, v, "a", bearer)
	keyText, stored := must(os.ReadFile(v.keyFile)), must(v.secrets.Get(ctx, "a"))
	if runtime.GOOS != "windows" {
		equal(t, must(os.Stat(v.keyFile)).Mode().Perm(), 0o600)
	}
	refused := func(want string) {
		t.Helper()
		other := vaultIn(t, dir)
		fails(t, accessTo(other, "a", HTTP).Check(ctx), `"a" can't be read`, want)
		for _, id := range []string{"a", "b"} {
			fails(t, other.Set(ctx, id, must(Parse([]byte(bearer)))), want, "Nothing was changed")
		}
		list := must(other.List(ctx))
		equal(t, len(list) == 1 && strings.Contains(list[0].Unreadable, want), true)
		equal(t, bytes.Equal(must(v.secrets.Get(ctx, "a")).Sealed, stored.Sealed), true)
	}
	t.Setenv(keyVariable, strings.Repeat("x", 32))
	refused("$WF_STORE_KEY is not the one")
	t.Setenv(keyVariable, "short-s3cret")
	refused("32 or more")
	t.Setenv(keyVariable, "")
	must(0, os.Remove(v.keyFile))
	refused("there is no file " + v.keyFile)
	equal(t, os.IsNotExist(errOf(os.Stat(v.keyFile))), true)

	t.Setenv(keyVariable, string(keyText))
	equal(t, must(accessTo(vaultIn(t, dir), "a", HTTP).Resolve(ctx)).Token, "token-s3cret")
}

func TestAStoreWithoutAKeyFileNeedsTheVariable(t *testing.T) {
	v := vaultIn(t, t.TempDir())
	v.keyFile = ""
	fails(t, v.Set(t.Context(), "a", must(Parse([]byte(bearer)))), "$WF_STORE_KEY must be set")
	t.Setenv(keyVariable, strings.Repeat("é", 32))
	set(t, v, "a", bearer)
}

func TestOnlyTheRecordAsWrittenOpens(t *testing.T) {
	v, ctx := vaultIn(t, t.TempDir()), t.Context()
	set(t, v, "a", bearer)
	good := must(v.secrets.Get(ctx, "a"))
	moved := good
	moved.ID = "b"
	fails(t, v.open(moved).err, "damaged")
	for i := range good.Sealed {
		flipped, cut := good, good
		flipped.Sealed, cut.Sealed = bytes.Clone(good.Sealed), good.Sealed[:i]
		flipped.Sealed[i] ^= 2
		fails(t, v.open(flipped).err, map[bool]string{true: "newer version", false: "can't be read"}[i == 0])
		fails(t, v.open(cut).err, "damaged")
	}
}

func TestProcessesAgreeOnTheFirstKey(t *testing.T) {
	dir := t.TempDir()
	var vaults []*Vault
	for range 6 {
		vaults = append(vaults, vaultIn(t, dir))
	}
	var all sync.WaitGroup
	for i, v := range vaults {
		all.Go(func() { equal(t, v.Set(t.Context(), fmt.Sprint(i), must(Parse([]byte(bearer)))), nil) })
	}
	all.Wait()
	list := must(vaults[0].List(t.Context()))
	equal(t, len(list), 6)
	for _, info := range list {
		equal(t, info.Unreadable, "")
	}
}

func TestHiding(t *testing.T) {
	v := vaultIn(t, t.TempDir())
	set(t, v, "a", `{"kind":"env","env":{"OLD":"replaced-s3cret"}}`)
	a := accessTo(v, "a", Program)
	must(a.Resolve(t.Context()))
	set(t, v, "a", `{"kind":"env","plain":["REGION"],"env":{"REGION":"eu-west-1","SHORT":"blue","PIN":"12345678",
		"KEY":"é/s3cret&\"x","HEADER":"Token inner-s3cret","DB":"postgres://me:pw-s3cret@db/x"}}`)
	must(a.Resolve(t.Context()))
	for output, want := range map[string]string{
		`{"a" : "eu-west-1 blue", "n": [9007199254740993, 912345678, "\u0041"]}`: "",
		`{"a" : "x \u00e9\/s3cret\u0026\"x y", "n": 1.50}`:                       `{"a" : "x [secret] y", "n": 1.50}`,
		`{"inner-s3cret":["pw-s3cret" , 12345678,"replaced-s3cret"]}`:            `{"[secret]":["[secret]" , "[secret]","[secret]"]}`,
		`"?k=%C3%A9%2Fs3cret%26%22x aW5uZXItczNjcmV0"`:                           `"?k=[secret] [secret]"`,
		`"{\"k\":\"é/s3cret&\\\"x\"}"`:                                           `"{\"k\":\"[secret]\"}"`,
		`"{\"k\":\"\\u00e9/s3cret&\\\"x\"}"`:                                     `"{\"k\":\"[secret]\"}"`,
	} {
		if want == "" {
			want = output
		}
		equal(t, string(a.HideOutput([]byte(output))), want)
	}
	equal(t, a.Hide("blue in eu-west-1"), "[secret] in eu-west-1")
}
