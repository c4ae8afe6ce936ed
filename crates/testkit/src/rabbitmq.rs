//! A temporary RabbitMQ. It stops when the process that started it exits, even by a crash.

use std::path::Path;
use std::process::Command;

use crate::port::free_port;
use crate::supervisor::Supervisor;

/// Run directly, because Debian's wrapper script requires root and switches to another user.
const DEBIAN_SERVER: &str = "/usr/lib/rabbitmq/bin/rabbitmq-server";

const SCRIPT: &str = r#"
    end() { [ ! -s "$RABBITMQ_PID_FILE" ] || kill -9 "$(cat "$RABBITMQ_PID_FILE")"; wait $server; rm -f "$RABBITMQ_PID_FILE"; } 2>/dev/null
    epmd & names=$!
    trap 'kill $names; end; rm -rf "$HOME"' EXIT
    trap 'exit 1' INT TERM
    while read -r order; do
        case $order in
        start)
            : >"$HOME/output"
            "$1" >>"$HOME/output" 2>&1 </dev/null & server=$!
            until grep -q 'Server startup complete' "$HOME/output"; do
                kill -0 $server || { cat "$HOME/output" >&2; exit 1; }
                sleep 0.1
            done
            ;;
        kill) end ;;
        control\ *)
            eval "\"\${1%-server}ctl\" ${order#control }" >&2 </dev/null || exit
            ;;
        esac
        echo done
    done"#;

pub struct RabbitMq {
    supervisor: Supervisor,
    port: u16,
}

impl RabbitMq {
    pub fn start() -> Self {
        let folder = tempfile::Builder::new().prefix("belfry-rabbitmq-").tempdir().expect("a temporary folder").keep();
        let (port, server) = (free_port(), Some(DEBIAN_SERVER).filter(|file| Path::new(file).exists()));
        let mut supervisor = Command::new("sh");
        supervisor
            .args(["-c", SCRIPT, "sh", server.unwrap_or("rabbitmq-server")])
            .current_dir(&folder)
            .env("HOME", &folder);
        for part in ["MNESIA_BASE", "LOG_BASE", "PID_FILE", "ENABLED_PLUGINS_FILE", "CONFIG_FILE", "CONF_ENV_FILE"] {
            supervisor.env(format!("RABBITMQ_{part}"), folder.join(part.to_lowercase()));
        }
        supervisor.env("RABBITMQ_NODE_PORT", port.to_string()).env("RABBITMQ_NODE_IP_ADDRESS", "127.0.0.1");
        supervisor.env("RABBITMQ_DIST_PORT", free_port().to_string()).env("RABBITMQ_NODENAME", "belfry@localhost");
        supervisor
            .env("ERL_EPMD_PORT", free_port().to_string())
            .env("ERL_EPMD_ADDRESS", "127.0.0.1")
            .env("RABBITMQ_LOGS", "-");
        supervisor.env("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", "-kernel inet_dist_use_interface {127,0,0,1}");
        let supervisor = Supervisor::start(&mut supervisor);
        let mut broker = Self { supervisor, port };
        broker.come_up();
        broker
    }

    pub fn url(&self) -> String {
        format!("amqp://guest:guest@127.0.0.1:{}/%2f", self.port)
    }

    /// Runs `rabbitmqctl` with these arguments, which a shell parses.
    pub fn control(&mut self, arguments: &str) {
        self.supervisor.order(&format!("control --quiet {arguments}"));
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.supervisor.order("kill");
    }

    pub fn come_up(&mut self) {
        self.supervisor.order("start");
    }
}
