/* Keeps COZ_SIGNAL for the runtime, and shows the program what it would see alone. */
#ifndef COZ_RUNTIME_SIGNALS_H
#define COZ_RUNTIME_SIGNALS_H

void signals_install_handler(void);

#endif
