//! QuickJS, with nothing but the language, `mcp`, `console` and timers.

use std::{
    cell::RefCell,
    io,
    rc::Rc,
    time::{Duration, Instant},
};

use patchbay_tool::ErrorCode;
use rquickjs::{Context, Ctx, Function, Object, Persistent, Runtime, context::EvalOptions};

use super::{Event, Events, Job, PRELUDE, Progress, next_event};
use crate::compile::FILE_NAME;

const TIMERS: &str = include_str!("../../js/timers.js");
const MEMORY_MIB: usize = 256;
const STACK_BYTES: usize = 4 << 20;

/// Good for one script. Its fields are dropped in this order, as QuickJS requires.
pub struct Sandbox {
    prelude: Persistent<Object<'static>>,
    fire_timer: Persistent<Function<'static>>,
    context: Context,
    progress: Rc<RefCell<Progress>>,
}

impl Sandbox {
    pub fn new(runs_so_far: u64) -> io::Result<Self> {
        Self::make(Rc::new(RefCell::new(Progress::new(runs_so_far)))).map_err(io::Error::other)
    }

    fn make(progress: Rc<RefCell<Progress>>) -> rquickjs::Result<Self> {
        let runtime = Runtime::new()?;
        runtime.set_memory_limit(MEMORY_MIB << 20);
        runtime.set_max_stack_size(STACK_BYTES);
        let watched = progress.clone();
        let told = progress.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || watched.borrow_mut().is_over())));
        runtime.set_host_promise_rejection_tracker(Some(Box::new(|js, promise, reason, is_handled| {
            let note = js.globals().get::<_, Function>("__noteRejection");
            let _ = note.and_then(|note| note.call::<_, ()>((promise, reason, is_handled)));
        })));
        let context = Context::full(&runtime)?;
        let (prelude, fire_timer) = context.with(|js| {
            let send = Function::new(js.clone(), move |message: String| told.borrow_mut().hear(&message))?;
            let prelude: Object = js.eval::<Function, _>(PRELUDE)?.call((send,))?;
            let fire_timer: Function = js.eval::<Function, _>(TIMERS)?.call((prelude.clone(),))?;
            rquickjs::Result::Ok((Persistent::save(&js, prelude), Persistent::save(&js, fire_timer)))
        })?;
        Ok(Self { prelude, fire_timer, context, progress })
    }

    pub(super) fn run(&self, job: Job, timeout: Duration, events: &mut Events) -> io::Result<Progress> {
        self.progress.borrow_mut().begin(timeout);
        self.enter(|js| {
            let source = job.javascript.to_owned();
            let compile = Function::new(js.clone(), move |js| evaluate(js, &source))?;
            self.prelude.clone().restore(js)?.get::<_, Function>("start")?.call((compile, job.args))
        });
        while !self.progress.borrow_mut().is_over() {
            let (timer, deadline, is_stuck) = {
                let mut progress = self.progress.borrow_mut();
                (progress.due_timer(), progress.next_deadline(), progress.awaits_nothing())
            };
            if let Some(id) = timer {
                self.enter(|js| self.fire_timer.clone().restore(js)?.call((id,)));
            }
            // Replies are read between timers too, or a busy interval would starve them.
            if is_stuck && timer.is_none() {
                self.progress
                    .borrow_mut()
                    .fail(ErrorCode::ScriptError, "the script awaits a promise that nothing can settle");
            } else if let Some(Event::FromHub(message)) =
                next_event(events, if timer.is_some() { Instant::now() } else { deadline })?
            {
                let Some((id, reply)) = self.progress.borrow_mut().reply_in(message) else { continue };
                self.enter(|js| {
                    self.prelude.clone().restore(js)?.get::<_, Function>("reply")?.call((id, reply.get()))
                });
            }
        }
        let mut progress = self.progress.take();
        // With no memory left for an error, QuickJS throws null.
        if let Some(error) =
            progress.error().filter(|it| it.message == "null" || it.message == "InternalError: out of memory")
        {
            error.code = ErrorCode::TooLarge.to_string();
            error.message = out_of_memory();
        }
        Ok(progress)
    }

    /// Calls into the script, and lets it run until it waits.
    fn enter(&self, call: impl FnOnce(&Ctx) -> rquickjs::Result<()>) {
        let has_failed = self.context.with(|js| {
            let has_failed = call(&js).is_err() || js.drain_jobs().is_err();
            js.catch();
            has_failed
        });
        // The prelude catches all but an interruption, which has its own error by now, and a full heap.
        if has_failed {
            self.progress.borrow_mut().fail(ErrorCode::TooLarge, out_of_memory());
        }
    }
}

fn evaluate<'js>(js: Ctx<'js>, source: &str) -> rquickjs::Result<Function<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(FILE_NAME.into());
    js.eval_with_options(source, options)
}

fn out_of_memory() -> String {
    format!("the script ran out of memory; the sandbox has {MEMORY_MIB} MiB")
}
