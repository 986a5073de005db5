#!/bin/sh
# Starts a Gitea to try the example with, on the loopback port $1. It keeps its files in
# .data/gitea, makes no request of its own, and writes the token of its user "demo" to .data/token.
set -eu
port=${1:-3000}
export GITEA_WORK_DIR="$PWD/.data/gitea"
mkdir -p "$GITEA_WORK_DIR/custom/conf"

if [ ! -s .data/token ]; then
  cat >"$GITEA_WORK_DIR/custom/conf/app.ini" <<INI
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $port
ROOT_URL = http://127.0.0.1:$port/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
INI
  gitea migrate
  gitea admin user create --username demo --email demo@example.com --random-password --must-change-password=false
  gitea admin user generate-access-token --username demo --scopes write:user,write:repository,write:issue --raw >.data/token
fi
exec gitea web
