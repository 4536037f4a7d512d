package access

const KeepExpired = keepExpired

var CleanUp = (*Service).cleanUp
