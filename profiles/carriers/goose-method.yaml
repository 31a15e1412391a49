description: goose's extension method, called once the session is open
method: _goose/unstable/session/system-prompt/set
text: /text
mode: { at: /mode, append: append, replace: set }
params: { key: instructions }
