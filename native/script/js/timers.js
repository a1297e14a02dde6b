// The sandbox's timers, over the worker's clock. Returns the function that fires one.
({ tell, fail, noteRejection }) => {
  Object.defineProperty(globalThis, "__noteRejection", { value: noteRejection });
  const timers = new Map();
  let lastId = 0;

  const start =
    (repeats) =>
    (callback, delay, ...args) => {
      const id = ++lastId;
      const wind = () =>
        tell({ timer: { id, delay: Math.min(Math.max(Math.round(delay) || 0, 0), 2 ** 31) } });
      timers.set(id, () => {
        if (repeats) wind();
        else timers.delete(id);
        callback(...args);
      });
      wind();
      return id;
    };
  const stop = (id) => void (timers.delete(id) && tell({ clear: id }));
  Object.assign(globalThis, {
    setTimeout: start(false),
    setInterval: start(true),
    clearTimeout: stop,
    clearInterval: stop,
  });

  return (id) => {
    try {
      timers.get(id)?.();
    } catch (error) {
      fail(error);
    }
  };
};
