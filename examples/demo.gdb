echo (gdb) break finish_batch\n
break finish_batch
echo (gdb) coz progress\n
coz progress
echo (gdb) coz run 15s\n
coz run 15s
