workflow: workflow.json
cases:
  - name: only the release since that day in Berlin
    input: {since: 01.02.2027}
    mocks:
      get_feed:
        output:
          status: 200
          headers: {}
          body: |
            <rss version="2.0"><channel><title>Teapot releases</title>
              <item><title>Teapot 1.1</title><link>https://teapot.example/1.1.html</link><pubDate>Sun, 31 Jan 2027 23:15:00 GMT</pubDate></item>
              <item><title>Teapot 1.0</title><link>https://teapot.example/1.0.html</link><pubDate>Sun, 31 Jan 2027 22:45:00 GMT</pubDate></item>
            </channel></rss>
      get_page:
        output:
          status: 200
          headers: {}
          body: <main><ul><li>A fix for the installer</ul><a class="download" href="files/1.1.zip">Download</a></main>
    expect:
      output:
        feed: Teapot releases
        releases:
          - title: Teapot 1.1
            published: "2027-01-31T23:15:00Z"
            changes: [A fix for the installer]
            download: https://teapot.example/files/1.1.zip
