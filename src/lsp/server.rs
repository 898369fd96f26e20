//! The loop: takes each message in order, and does the session's tasks whenever none is waiting.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use gen_lsp_types as lsp;
use gen_lsp_types::TextDocumentContentChangeEvent::{
    TextDocumentContentChangePartial as Partial, TextDocumentContentChangeWholeDocument as Whole,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use values_why_base::error::{Error, Result};
use values_why_base::escape;
use values_why_base::source::{Origin, Place, Source};
use values_why_driver::editor::{Diagnostic, Session, Severity, Task};

use super::documents::{Documents, offset, range};
use super::inbox::Inbox;
use super::{describe, send};

/// How long the client must be quiet before the session looks at what has changed on disk.
const QUIET: Duration = Duration::from_millis(500);

pub(super) struct Server {
    pub session: Session,
    pub documents: Documents,
    /// Whether the client can be asked to open a file.
    pub shows_documents: bool,
    requests_sent: i32,
    is_shut_down: bool,
}

impl Server {
    pub(super) fn new(session: Session, root: PathBuf, shows_documents: bool) -> Self {
        Self { session, documents: Documents::new(root), shows_documents, requests_sent: 0, is_shut_down: false }
    }

    /// Says whether the client asked for a shutdown before it left.
    pub(super) fn run(mut self, mut inbox: Inbox) -> bool {
        loop {
            let mut arrived = inbox.take_or_begin(|| self.session.begin());
            if matches!(arrived, Err(RecvTimeoutError::Timeout)) {
                if let Some(task) = self.session.next_task() {
                    self.run_task(&task);
                    continue;
                }
                arrived = inbox.wait_for(QUIET);
            }
            // A fault in the handling of a notification has been printed, and there is nobody to answer.
            let _ = match arrived {
                Ok(Message::Request(request)) => {
                    send(self.respond(request, &mut inbox));
                    Ok(())
                }
                Ok(Message::Notification(notification)) => self.guarded(|server| server.take(notification)),
                Ok(Message::Response(_)) => Ok(()),
                Err(RecvTimeoutError::Timeout) => self.guarded(|server| {
                    server.session.catch_up();
                    Ok(())
                }),
                Err(RecvTimeoutError::Disconnected) => return self.is_shut_down,
            };
        }
    }

    /// Turns a panic into an error, so that it costs only this piece of work.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| {
            self.session.recover();
            Err(Error::new("this is a fault in helm-values-why; the server's log says where"))
        })
    }

    fn respond(&mut self, request: Request, inbox: &mut Inbox) -> Response {
        let Request { id, method, params } = request;
        let refuse = |code: ErrorCode, message: String| Response::new_err(id.clone(), code as i32, message);
        if self.is_shut_down {
            return refuse(ErrorCode::InvalidRequest, "the server has shut down".to_owned());
        }
        if method == "shutdown" {
            self.is_shut_down = true;
            return Response::new_ok(id, Json::Null);
        }
        if inbox.is_cancelled(&id) {
            return refuse(ErrorCode::RequestCanceled, "the request was cancelled".to_owned());
        }
        // No later message cancels a request: a client may go on typing, and still use a completion.
        self.session.begin();
        match self.guarded(|server| server.answer(&method, params)) {
            Ok(Some(result)) => Response::new_ok(id, result),
            Ok(None) => refuse(ErrorCode::MethodNotFound, format!("there is no method {method}")),
            Err(error) => refuse(ErrorCode::RequestFailed, describe(&error)),
        }
    }

    fn take(&mut self, Notification { method, params }: Notification) -> Result<()> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let file = parse::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
                if let Some(path) = self.documents.set_version(&file.uri, file.version) {
                    self.session.open(&path, &file.text);
                }
            }
            "textDocument/didChange" => {
                let params: lsp::DidChangeTextDocumentParams = parse(params)?;
                let file = params.text_document;
                if let Some(path) = self.documents.set_version(&file.text_document_identifier.uri, file.version)
                    && let Some(source) = self.session.source(&path)
                {
                    self.session.edit(&path, &params.content_changes.into_iter().fold(source.text.clone(), changed));
                }
            }
            "textDocument/didSave" => {
                let file = parse::<lsp::DidSaveTextDocumentParams>(params)?.text_document;
                self.documents.path(&file.uri).iter().for_each(|path| self.session.save(path));
            }
            "textDocument/didClose" => {
                let file = parse::<lsp::DidCloseTextDocumentParams>(params)?.text_document;
                if let Some(path) = self.documents.close(&file.uri) {
                    self.session.close(&path);
                    notify("textDocument/publishDiagnostics", json!({"uri": file.uri, "diagnostics": []}));
                }
            }
            "workspace/didChangeWatchedFiles" => {
                let changes = parse::<lsp::DidChangeWatchedFilesParams>(params)?.changes;
                self.session.changed_on_disk(changes.iter().filter_map(|it| self.documents.path(&it.uri)).collect());
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn run_task(&mut self, task: &Task) {
        if let Some(diagnostics) = self.diagnostics_from(task)
            && let Some(uri) = self.documents.uri(&task.path)
        {
            let version = self.documents.version(&task.path);
            notify(
                "textDocument/publishDiagnostics",
                json!(lsp::PublishDiagnosticsParams { uri, version, diagnostics }),
            );
        }
    }

    fn diagnostics_from(&mut self, task: &Task) -> Option<Vec<lsp::Diagnostic>> {
        let found = self.guarded(|server| {
            let diagnostics = server.session.run(task);
            Ok(diagnostics.map(|all| all.iter().map(|diagnostic| server.diagnostic(diagnostic)).collect()))
        });
        let fault = |error: Error| {
            let severity = Some(lsp::DiagnosticSeverity::Warning);
            let message = lsp::Message::String(format!("not checked: {}", error.message));
            Some(vec![lsp::Diagnostic { severity, message, source: Some(SOURCE.to_owned()), ..Default::default() }])
        };
        found.unwrap_or_else(fault)
    }

    pub(super) fn diagnostic(&mut self, diagnostic: &Diagnostic) -> lsp::Diagnostic {
        let related = diagnostic.related.iter().filter_map(|related| {
            let location = self.location(&related.place)?;
            Some(lsp::DiagnosticRelatedInformation { location, message: escape::line(&related.label) })
        });
        lsp::Diagnostic {
            related_information: Some(related.collect()),
            range: range(&diagnostic.place),
            severity: Some(match diagnostic.severity {
                Severity::Error => lsp::DiagnosticSeverity::Error,
                Severity::Warning => lsp::DiagnosticSeverity::Warning,
                Severity::Information => lsp::DiagnosticSeverity::Information,
                Severity::Hint => lsp::DiagnosticSeverity::Hint,
            }),
            code: diagnostic.rule.map(|id| lsp::Code::String(id.to_owned())),
            source: Some(SOURCE.to_owned()),
            message: lsp::Message::String(escape::lines(&diagnostic.message).collect::<Vec<_>>().join("\n")),
            tags: if diagnostic.is_dimmed { Some(vec![lsp::DiagnosticTag::Unnecessary]) } else { None },
            ..Default::default()
        }
    }

    pub(super) fn location(&mut self, place: &Place) -> Option<lsp::Location> {
        let path = self.session.file_of(&place.source)?;
        Some(lsp::Location { uri: self.documents.uri(&path)?, range: range(place) })
    }

    /// Has the client open a file, or tells the user where it is.
    pub(super) fn show(&mut self, path: &Path) {
        if self.shows_documents {
            self.requests_sent += 1;
            let params = json!({"uri": self.documents.uri(path), "takeFocus": true});
            send(Request::new(self.requests_sent.into(), "window/showDocument".to_owned(), params));
        } else {
            let message = format!("The manifests are in {}", path.display());
            notify("window/showMessage", json!(lsp::ShowMessageParams { kind: lsp::MessageType::Info, message }));
        }
    }
}

/// What editors show beside each diagnostic.
const SOURCE: &str = "values-why";

pub(super) fn parse<T: DeserializeOwned>(params: Json) -> Result<T> {
    serde_json::from_value(params).map_err(|_| Error::new("the parameters do not follow the protocol"))
}

fn notify(method: &str, params: Json) {
    send(Notification::new(method.to_owned(), params));
}

/// The server asks for whole texts, and some clients send ranges all the same.
fn changed(text: String, change: lsp::TextDocumentContentChangeEvent) -> String {
    match change {
        Whole(whole) => whole.text,
        Partial(partial) => {
            let old = Source::new("", text, Origin::Stream);
            let start = offset(&old, partial.range.start);
            [&old.text[..start], &partial.text, &old.text[offset(&old, partial.range.end).max(start)..]].concat()
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use globset::GlobSet;

    use values_why_analysis::secrets::Redaction;
    use values_why_base::system::System;
    use values_why_driver::Driver;
    use values_why_driver::discovery::Search;
    use values_why_driver::editor::{Flags, Options};
    use values_why_driver::resources::Resources;
    use values_why_driver::settings::Policy;
    use values_why_engine::release::Layer;

    use super::*;

    /// Every check asks for the policy, and panics there while this is set.
    struct Faulty(AtomicBool);

    impl Flags for Faulty {
        fn driver(&self, _: &Resources) -> Result<Driver> {
            Driver::for_local_charts(None)
        }

        fn policy(&self, _: &dyn System) -> Result<Policy> {
            assert!(!self.0.load(Ordering::SeqCst), "a fault");
            Ok(Policy::default())
        }

        fn layers(&self, _: &Driver) -> Result<Vec<Layer>> {
            Ok(Vec::new())
        }

        fn search<'a>(
            &'a self,
            paths: &'a [PathBuf],
            layers: &'a [Layer],
            is_excluded: &'a (dyn Fn(&Path) -> bool + Sync),
            driver: &Driver,
        ) -> Result<Search<'a>> {
            let (reading, only) = (driver.reading_options(), GlobSet::empty());
            Ok(Search {
                paths,
                reading,
                is_excluded,
                charts: false,
                only,
                layers,
                flags: &[],
                namespace: None,
                is_for_readers: false,
            })
        }
    }

    #[test]
    fn a_panic_costs_one_diagnostic_or_one_request() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/editor");
        let flags = Arc::new(Faulty(AtomicBool::new(true)));
        let options = Options {
            folders: vec![folder.clone()],
            may_download: false,
            confirms: false,
            redaction: Redaction::Finding,
        };
        let session = Session::new(&Resources::on_disk(), Arc::clone(&flags) as Arc<dyn Flags>, options).unwrap();
        let mut server = Server::new(session, PathBuf::new(), false);
        let (path, text) = (folder.join("values.yaml"), "# values-why: chart=./web\nreplicaCont: 3\n");
        let check = |server: &mut Server| {
            server.session.open(&path, text);
            server.session.begin();
            let task = server.session.next_task().unwrap();
            json!(server.diagnostics_from(&task)).to_string()
        };
        let complete = |server: &mut Server| server.guarded(|server| server.session.complete(&path, text.len()));

        assert!(check(&mut server).contains("not checked: this is a fault"));
        assert!(complete(&mut server).is_err());
        // Completion had put its marker into the text.
        assert_eq!(server.session.source(&path).unwrap().text, text);

        flags.0.store(false, Ordering::SeqCst);
        assert!(check(&mut server).contains("the chart has replicaCount"));
        assert!(complete(&mut server).unwrap().unwrap().items.iter().any(|item| item.candidate.text == "image"));
    }
}
