package transfer

var IdleTimeout, ImplicitPort = &idleTimeout, &implicitPort
