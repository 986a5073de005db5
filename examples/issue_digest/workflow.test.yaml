workflow: workflow.json
cases:
  - name: two pages, with one issue that is due
    input: {owner: demo, repo: shop, to: team@example.com}
    mocks:
      open:
        - output:
            status: 200
            headers: {}
            links: {next: "http://127.0.0.1:3000/api/v1/repos/demo/shop/issues?page=2"}
            body: [{title: Task 1, html_url: "https://git.example/1"}]
        - output:
            status: 200
            headers: {}
            body: [{title: Task 2, html_url: "https://git.example/2", due_date: "2030-01-31T12:00:00Z"}]
      file: {output: {status: 201, headers: {}, body: {number: 3, html_url: "https://git.example/3"}}}
      send: {output: {message_id: 1@example.com}}
      find: {output: {status: 200, headers: {}, body: {messages: [{Subject: "shop: 2 open issues"}]}}}
    expect:
      output: {open: 2, due: 1, filed: 3, arrived: "shop: 2 open issues"}
      calls:
        - step: open.page[0]
        - step: open.page[1]
        - step: file
        - step: send
          input:
            to: team@example.com
            subject: "shop: 2 open issues"
            markdown: "# Due\n\n- [Task 2](https://git.example/2)\n\nThe plan: https://git.example/3\n"
            attachments: [{filename: open.txt, text: "Task 1\nTask 2"}]
        - step: find
