package std

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

// withText returns an input that has the text, and the other members.
func withText(text string, members ...string) string {
	quoted, _ := json.Marshal(text)
	return "{" + strings.Join(append(members, `"text":`+string(quoted)), ",") + "}"
}

func TestParseXML(t *testing.T) {
	expect(t, "parse_xml", [][2]string{
		{withText(`<a id="1"><b>x</b> <b>007</b>z<c/></a>`), `{"value":{"a":{"#text":"z","@id":"1","b":["x","007"],"c":""}}}`},
		{withText(`<a><b>x</b></a>`, `"lists":["z","b"]`), `{"value":{"a":{"b":["x"]}}}`},
		{withText("\ufeff\r\n<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<!DOCTYPE a SYSTEM 'a.dtd'><!-- c --><a>Köln &amp; <![CDATA[<b>]]></a>\r\n"),
			`{"value":{"a":"Köln & <b>"}}`},
		{withText(`<s:E xmlns:s="urn:s"><n xmlns="urn:n">1</n><m xml:lang="de"/></s:E>`), `{"value":{"s:E":{"m":{"@xml:lang":"de"},"n":"1"}}}`},
		{withText("<a>\n<b></a>"), "line 2, column 8: <b> is closed by </a>"},
		{withText(`<a><b>x</b>`), "ends before <a> is closed"},
		{withText(`<a/><a/>`), "second root"},
		{withText(`<a/></a>`), "closes nothing"},
		{withText(`{"a": 1}`), "text outside the root"},
		{withText(`<!-- a -->`), "no element"},
		{withText(`<a>x & y</a>`), "invalid character entity"},
		{withText(" "), "no element"},
	})
}

func TestParseFeed(t *testing.T) {
	const rss = `<?xml version="1.0"?><rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom"><channel>
		<atom:link href="/self"/><title>Tea &amp;amp; more</title><image><title>logo</title></image>
		<item><media:title>no</media:title><title>Vec&lt;T&gt;&nbsp;is
			here</title><link>/a?x=1&y=2</link><guid isPermaLink="false">7</guid><pubDate>Fri, 02 Jan 2026 03:04:05 +0100</pubDate>
			<description><![CDATA[<p>One <b>two</b></p><script>x()</script><p>three &amp; four</p>]]></description></item>
		<item><guid>https://t.example/b</guid><pubDate>soon</pubDate><content:encoded>&lt;i&gt;all&lt;/i&gt;</content:encoded></item>
		</channel></rss>`
	const atom = `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://t.example/blog/"><title type="html">A &lt;b&gt;log&lt;/b&gt;</title>
		<entry><id>urn:1</id><title>a &lt;b&gt; c</title><link rel="replies" href="c"/><link href="one"/><updated>2026-01-02T03:04:05+01:00</updated>
		<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">x <em>y</em> z</div></content></entry></feed>`
	const rdf = `<rdf:RDF><channel><title>Old</title></channel>
		<item rdf:about="urn:2"><title>T</title><link>https://t.example/2</link><dc:date>2026-01-02</dc:date></item></rdf:RDF>`
	expect(t, "parse_feed", [][2]string{
		{withText(rss, `"base_url":"https://t.example/feed"`), `{"title":"Tea & more","items":[` +
			`{"id":"7","title":"Vec<T> is here","link":"https://t.example/a?x=1&y=2","published":"2026-01-02T02:04:05Z","summary":"One two\n\nthree & four"},` +
			`{"id":"https://t.example/b","title":"","link":"https://t.example/b","published":null,"summary":"all"}]}`},
		{withText(atom), `{"title":"A log","items":[` +
			`{"id":"urn:1","title":"a <b> c","link":"https://t.example/blog/one","published":"2026-01-02T02:04:05Z","summary":"x y z"}]}`},
		{withText(rdf), `{"title":"Old","items":[{"id":"urn:2","title":"T","link":"https://t.example/2","published":"2026-01-02T00:00:00Z","summary":""}]}`},
		{withText(`<a:feed><a:title>Empty</a:title></a:feed>`), `{"title":"Empty","items":[]}`},
		{withText(rss[:300]), "can't be read as XML"},
		{withText(`<!DOCTYPE html><html><body><br></body></html>`), "it is a web page"},
		{withText(`<urlset/>`), "its root element is <urlset>"},
		{withText(rss, `"base_url":"t.example"`), "base_url must be a whole address"},
	})

	bare := decode[feed](t, call(t, "parse_feed", withText(`<rss><channel><item><title>a</title></item><item><title>b</title></item></channel></rss>`)))
	if bare.Items[0].ID == "" || bare.Items[0].ID == bare.Items[1].ID {
		t.Errorf("items without an id or a link gave %+v", bare.Items)
	}
}

func TestParseHTML(t *testing.T) {
	const shop = `<!doctype html><title> Tea &amp;
		cups </title><base href="/shop/"><script type="application/ld+json">{"a":  "<b>"}</script>
		<p class=price data-id=7>4,50&nbsp;€<p><a href="mug?a=1&amp;b=2"> The <b>mug</b></a> <a href="java\tscript:x()">no</a><a name=top></a>`
	expect(t, "parse_html", [][2]string{
		{withText(strings.ReplaceAll(shop, `\t`, "\t"), `"base_url":"https://t.example/x"`, `"select":{"price":"p.price","data":"script","first":"a[href^=mug]","none":"h1"}`),
			`{"title":"Tea & cups","markdown":"4,50 €\n\n[The **mug**](https://t.example/shop/mug?a=1&b=2) no",` +
				`"links":[{"text":"The mug","url":"https://t.example/shop/mug?a=1&b=2"}],"selected":{` +
				`"data":[{"text":"{\"a\":  \"<b>\"}","attributes":{"type":"application/ld+json"}}],` +
				`"first":[{"text":"The mug","attributes":{"href":"https://t.example/shop/mug?a=1&b=2"}}],"none":[],` +
				`"price":[{"text":"4,50 €","attributes":{"class":"price","data-id":"7"}}]}}`},
		{withText(`<svg><title>icon</title></svg><a href=a>b</a>`), `{"title":"","markdown":"[b](a)","links":[{"text":"b","url":"a"}],"selected":{}}`},
		{withText(""), `{"title":"","markdown":"","links":[],"selected":{}}`},
		{withText(shop, `"select":{"price":"//p[1]"}`), `select.price: "//p[1]" is not a CSS selector`},
	})
}

func TestMarkdown(t *testing.T) {
	for _, c := range [][2]string{
		{"<h2>A <i>b</i><br>c</h2><h3> </h3>d<br>e<br><br>f<hr>", "## A *b* c\n\nd\ne\n\nf\n\n---"},
		{"a<b> b </b>c<em></em> <del>9</del>", "a **b** c ~~9~~"},
		{"2<sup>7</sup>", "2<sup>7</sup>"},
		{"<b><p>a</p><p>b</p></b>", "a\n\nb"},
		{"<ul><li>a<ol start=9><li>b<li>c<p>d</ol><li>e</ul>f", "- a\n  9. b\n  10. c\n\n      d\n\n- e\n\nf"},
		{"a<blockquote><p>b<p>c</blockquote>d", "a\n\n> b\n>\n> c\n\nd"},
		{"<pre><code>a  *\n\n```\n</code></pre><code>x`y</code>", "````\na  *\n\n```\n````\n\n`` x`y ``"},
		{`Wow!<a href="a (1)"><h3>T</h3><p>u</p></a><img src=i.png alt="[x]"><img src="data:x" alt=y>`, `Wow! [T u](a%20%281%29) ![\[x\]](i.png)y`},
		{`Wow!<a href=a>T</a>`, `Wow\![T](a)`},
		{"<table><caption>C</caption><tr><th>a<th>b<tr><td colspan=2>c|d<td><p>e<p>f</table>", "C\n\n| a | b | |\n| --- | --- | --- |\n| c\\|d |  | e f |"},
		{"<table><tr><td><h1>a</h1><td><table><tr><td>b</table></table>", "# a\n\nb"},
		{"<style>x</style><p hidden>y</p><template>z</template><!-- c -->a", "a"},
	} {
		if got := decode[page](t, call(t, "parse_html", withText(c[0]))).Markdown; got != c[1] {
			t.Errorf("%s\ngot  %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestAPagesTextStaysTextInMarkdown(t *testing.T) {
	renderer := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough))
	pieces := strings.Split("a,1,., ,#,-,+,=,>,<b>,*,_,`,[,],(,),!,|,~,\\,&amp;,&", ",")
	rapid.Check(t, func(check *rapid.T) {
		text := oneLine(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(check, "pieces"), ""))
		markdown := decode[page](t, call(t, "parse_html", withText(html.EscapeString(text)))).Markdown
		var rendered bytes.Buffer
		if err := renderer.Convert([]byte(markdown), &rendered); err != nil {
			check.Fatal(err)
		}
		if got := html.UnescapeString(rendered.String()); text != "" && got != "<p>"+text+"</p>\n" {
			check.Fatalf("%q became %q, which shows as %q", text, markdown, got)
		}
	})
}

func TestMarkupBeyondALimitIsRefused(t *testing.T) {
	laughs := `<!DOCTYPE rss [<!ENTITY a0 "ha">`
	leftOpen := "<p>"
	for i := range 300 {
		laughs += fmt.Sprintf(`<!ENTITY a%d "&a%d;&a%[2]d;">`, i+1, i)
		leftOpen += fmt.Sprintf("<b id=%d>", i)
	}
	huge := [2]string{withText(strings.Repeat("a", maxMarkupBytes+1)), "too_large: the text is larger than 10 MiB"}
	for _, name := range []string{"parse_xml", "parse_feed"} {
		expect(t, name, [][2]string{
			huge,
			{withText(laughs + "]><rss>&a300;</rss>"), "declares entities"},
			{withText(`<!DOCTYPE a [<!ENTITY x SYSTEM "notes.txt">]><a>&x;</a>`), "declares entities"},
			{withText(strings.Repeat("<a>", 100_000)), "too_large: elements are nested more than 90 deep"},
		})
	}
	expect(t, "parse_xml", [][2]string{{withText("<a>" + strings.Repeat(`<b c=""/>`, maxMarkupNodes/2)), "too_large: the text has more than"}})
	expect(t, "parse_feed", [][2]string{
		{withText("<rss><channel><item><description>" + strings.Repeat("&lt;div>", 1000) + "</description></item></channel></rss>"), "nested too deeply"},
	})
	expect(t, "parse_html", [][2]string{
		huge,
		{withText(strings.Repeat("<div>", 100_000)), "too_large: the HTML is nested too deeply"},
		{withText(leftOpen + strings.Repeat("<p>x", 50_000)), "too_large: the text has more than"},
		{withText(strings.Repeat("<div>", 400)+strings.Repeat("a", 100_000), `"select":{"all":"div"}`), "too_large: the output would be larger"},
		{withText(strings.Repeat("<blockquote>", 400) + strings.Repeat("a<br>", 50_000)), "too_large: the output would be larger"},
		{withText(`<base href="https://t.example/` + strings.Repeat("a", 100_000) + `/">` + strings.Repeat("<a href=b></a>", 1000)), "too_large: the output would be larger"},
	})
}

func TestTheParserStopsAtTheDeadline(t *testing.T) {
	late := pageReader{deadline: time.Now().Add(-time.Second)}
	if _, err := late.parse("<p>a"); err == nil || !strings.Contains(err.Error(), "takes more than 10s") {
		t.Errorf("got %v", err)
	}
}

func FuzzMarkup(f *testing.F) {
	f.Add(`<rss><channel><item><description>&lt;ul>&lt;li>a</description></item></channel></rss>`)
	f.Add(`<table><tr><td colspan=2><a href=b><b>c</a></table><pre>d</pre><svg><li>`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"parse_html", "parse_xml", "parse_feed"} {
			call(t, name, withText(text)) // It holds an output to its schema.
		}
	})
}

func TestAFeedMayNameAEuropeanZone(t *testing.T) {
	for _, clock := range []string{"13:00 CET", "14:00:00 CEST", "13:00:00 BST", "13:00:00 +0100 CET"} {
		got := call(t, "parse_feed", `{"text":"<rss><channel><item><pubDate>Fri, 02 Jan 2026 `+clock+`</pubDate></item></channel></rss>"}`)
		if !strings.Contains(got, "2026-01-02T12:00:00Z") {
			t.Errorf("%s gives %s", clock, got)
		}
	}
}
