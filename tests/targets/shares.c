/* A library's variable that the program sets, and so gets a copy of. */
extern volatile int level;
int work(void);

#ifdef LIBRARY
volatile int level;

int work(void)
{
	return level * 3;
}
#else
int main(void)
{
	for (level = 0; level < 10; level++)
		work();
	return 0;
}
#endif
