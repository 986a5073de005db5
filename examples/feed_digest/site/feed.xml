<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Teapot releases</title>
    <item>
      <title>Teapot 1.2</title>
      <link>http://127.0.0.1:9000/releases/1.2.html</link>
      <pubDate>Mon, 15 Feb 2027 09:30:00 +0100</pubDate>
      <description>Dark mode &amp;amp; a faster start</description>
    </item>
    <item>
      <title>Teapot 1.1</title>
      <link>http://127.0.0.1:9000/releases/1.1.html</link>
      <pubDate>Sun, 31 Jan 2027 23:15:00 GMT</pubDate>
      <description>A fix for the installer</description>
    </item>
    <item>
      <title>Teapot 1.0</title>
      <link>http://127.0.0.1:9000/releases/1.0.html</link>
      <pubDate>Mon, 04 Jan 2027 12:00:00 GMT</pubDate>
      <description>The first release</description>
    </item>
  </channel>
</rss>
